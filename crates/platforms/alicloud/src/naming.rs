//! A cluster's name, given or generated.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Value};

pub fn name() -> Attribute {
    optional("name", Text, Update, "The cluster's name, unique in the account. Without it, one is generated.")
        .computed()
        .absent(Absent::Incomplete)
        .check(length(1, 63))
        .conflicts_with(&["name_prefix"])
}

pub fn name_prefix() -> Attribute {
    let effect = Ignored("It only serves to name a new cluster. To rename this one, set name in its place.");
    optional("name_prefix", Text, effect, "The start of a generated name, to which 26 characters are added.")
        .default("Terraform-Creation")
        .check(length(0, 37))
        .local()
}

/// The name of the cluster being created. A generated one has the vendor's form, and is the same for every attempt.
pub fn of_new_cluster(context: &Context, values: &Value) -> String {
    values["name"].text().map(str::to_owned).unwrap_or_else(|| {
        let prefix = values["name_prefix"].as_str().unwrap_or_default();
        format!("{prefix}{}{:.8}", context.began().strftime("%Y%m%d%H%M%S%4f"), context.token())
    })
}
