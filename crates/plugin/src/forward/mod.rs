//! Serving some of a provider's types, and handing every other call to the vendor's own plugin unchanged.

mod layout;
mod probe;
mod process;
mod router;
mod schemas;

pub use layout::UnusualLayout;
pub use process::{Launcher, VendorError};
pub use router::Arrangement;
pub use schemas::{VendorIdentity, VendorSchemas, VendorType};
