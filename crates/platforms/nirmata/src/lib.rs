//! Provider `nirmata`: Nirmata.
