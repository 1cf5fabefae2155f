//! Declarations. An attribute is declared once, and its schema, validation, plan, request and read-back follow.
//!
//! ```
//! use flotilla_engine::schema::*;
//!
//! let attributes = vec![
//!     required("name", Text, Update, "The pool's name.").check(length(1, 63)),
//!     optional("disk_gb", Integer, Replace, "Size of each node's disk.").computed().wire("disk.sizeGB"),
//!     computed("state", Text, "Lifecycle state.").follows(ANY_UPDATE),
//! ];
//! let pool = Declaration::resource("acme_pool", "pool", "A pool of nodes.", attributes).timeouts(50, 50, 20);
//! assert!(pool.attribute("timeouts.create").is_some());
//! ```

mod attribute;
mod checks;
mod declaration;
mod export;
mod import;
mod shape;
mod unset;

pub use attribute::{ANY_UPDATE, Attribute, Effect, Mode, block, computed, optional, required, setting};
pub(crate) use attribute::{Route, find};
pub use checks::{Check, at_least, between, each_key, integer_text, length, matching, one_of, one_of_any_case, rule};
pub(crate) use declaration::Phase;
pub use declaration::{Declaration, Names};
pub(crate) use export::{block_schema, object_type, value_type};
pub(crate) use import::vendor_attributes;
pub use shape::{Shape, list, map, objects, set};
pub use unset::{Absent, Omitted};

pub use self::Effect::{Ignored, Refuse, Replace, ReplaceOnceSet, StateOnly, Update};
pub use self::Shape::{Bool, Integer, Number, Text};
