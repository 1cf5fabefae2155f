//! Provider `dynamix`: BASIS Dynamix.
