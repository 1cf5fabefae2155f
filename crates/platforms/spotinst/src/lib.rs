//! Provider `spotinst`: Spot Ocean for AKS.
