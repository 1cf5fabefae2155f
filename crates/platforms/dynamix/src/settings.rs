//! The arguments of the provider block.

use flotilla_engine::schema::*;

pub fn arguments() -> Vec<Attribute> {
    let from_environment = |name: &'static str, shape, description| {
        setting(name, shape, description).env([format!("DYNAMIX_{}", name.to_uppercase())])
    };
    let text = |name, description| from_environment(name, Text, description);
    vec![
        text("authenticator", "How to log in: `decs3o`, `bvs`, `legacy` or `jwt`. `oauth2` means `decs3o`.")
            .check(one_of_any_case(&["decs3o", "bvs", "legacy", "jwt", "oauth2"]))
            .kept_in_sandbox(),
        text("controller_url", "The origin of the installation's API, without `/restmachine`."),
        text("oauth2_url", "The origin of the login service, for `decs3o` and `bvs`."),
        text("app_id", "The OAuth client's id, for `decs3o` and `bvs`."),
        text("app_secret", "The OAuth client's secret, for `decs3o` and `bvs`.").sensitive(),
        text("user", "The user's name, for `legacy`."),
        text("password", "The user's password, for `legacy`.").sensitive(),
        text("jwt", "A ready-made token, for `jwt`.").sensitive(),
        text("bvs_user", "The user's name, for `bvs`."),
        text("bvs_password", "The user's password, for `bvs`.").sensitive(),
        text("domain", "The realm, for `bvs`."),
        from_environment("allow_unverified_ssl", Bool, "Whether to accept any certificate from both origins."),
        setting("time_to_refresh", Integer, "How many minutes before its expiry a login is renewed; 1 by default.")
            .check(at_least(0))
            .kept_in_sandbox(),
        setting("path_cfg", Text, "Has no effect: Flotilla writes no credential to disk."),
        setting("path_token", Text, "Has no effect: a login is kept in memory, for one run."),
    ]
}
