//! A cluster type's spec, which is a tree of small objects: as it is, as it is wanted, and the way between.

use flotilla_engine::documents::items;
use flotilla_engine::{Change, Id, Json, Object, Result, json};

use crate::api::Api;
use crate::model::{
    CLUSTER_TYPE, VAULT_CREDENTIALS, check_named, first, first_link, is_unlinked, linked_id, may_hold, under, with,
};
use crate::spelling::{self, spelled};
use crate::transaction::{Part, Transaction};

pub const CREDENTIALS_NAME: &str = "vault_auth.credentials_name";
pub const CREDENTIALS_ID: &str = "vault_auth.credentials_id";
/// Every type gets this add-on, and state does not show it.
pub const KYVERNO: &str = "kyverno";

const ADD_ONS: Part = Part { class: "AddOns", relation: "addons", key: None, fields: &[] };
const ADD_ON: Part = Part {
    class: "AddOnSpec",
    relation: "other",
    key: Some("name"),
    fields: &["name", "addOnSelector", "catalog", "channel", "namespace", "sequenceNumber"],
};
const VAULT: Part = Part {
    class: "VaultKubernetesAuthSpec",
    relation: "vault",
    key: None,
    fields: &["name", "path", "addOnName", "shouldDeleteAuthPath"],
};
const VAULT_ROLE: Part = Part {
    class: "VaultRole",
    relation: "roles",
    key: Some("name"),
    fields: &["name", "serviceAccountName", "namespace", "policies"],
};
const IAM: Part = Part {
    class: "IAMSpec",
    relation: "iam",
    key: None,
    fields: &["enableIAMAuthentication", "enableIAMAuthorization"],
};
const ROLE: Part = Part { class: "ClusterRole", relation: "clusterRoles", key: None, fields: &[] };
const RULE: Part =
    Part { class: "PolicyRule", relation: "rules", key: None, fields: &["apiGroups", "resources", "verbs"] };

fn labelled(part: &Part, object: Json) -> Json {
    with(object, json!({"modelIndex": part.class}))
}

fn each_labelled(part: &Part, objects: &Json) -> Vec<Json> {
    items(objects).iter().map(|object| labelled(part, object.clone())).collect()
}

fn count_kyverno(add_ons: &[Json]) -> usize {
    add_ons.iter().filter(|add_on| add_on["name"] == KYVERNO).count()
}

/// The parts that a configuration calls for, each with its own parts inside it.
pub struct Wanted<'a> {
    change: &'a Change<'a>,
    add_ons: Vec<Json>,
    vault: Option<Json>,
    rules: Vec<Json>,
}

impl<'a> Wanted<'a> {
    pub async fn resolve(api: Api<'_>, change: &'a Change<'a>) -> Result<Self> {
        let encoded = |name| change.encode(name).unwrap_or_default();
        let vault = match change.encode("vault_auth").filter(|_| change.touches("vault_auth")) {
            Some(vault) => {
                let roles = each_labelled(&VAULT_ROLE, &vault["roles"]);
                let parts = json!({"roles": roles, "credentials": credentials(api, change).await?});
                Some(labelled(&VAULT, with(vault, parts)))
            }
            None => None,
        };
        let (add_ons, rules) =
            (each_labelled(&ADD_ON, &encoded("addons")), each_labelled(&RULE, &encoded("cluster_roles")));
        Ok(Self { change, add_ons, vault, rules })
    }

    fn add_on_container(&self) -> Json {
        let kyverno = json!({
            "name": KYVERNO, "addOnSelector": KYVERNO, "catalog": "default-addon-catalog", "channel": "Rapid",
            "sequenceNumber": 1,
        });
        let built_in = (count_kyverno(&self.add_ons) == 0).then(|| labelled(&ADD_ON, kyverno));
        let all: Vec<_> = built_in.iter().chain(&self.add_ons).collect();
        labelled(&ADD_ONS, json!({"dns": false, "other": all}))
    }

    fn role(&self) -> Option<Json> {
        let role = json!({"name": self.change.wanted["name"].to_json(), "rules": self.rules});
        (!self.rules.is_empty()).then(|| labelled(&ROLE, role))
    }

    fn iam(&self) -> Option<Json> {
        const FLAGS: [&str; 2] = ["enable_iam_authentication", "enable_iam_authorization"];
        let [authentication, authorization] = FLAGS.map(|flag| self.change.wanted[flag].as_bool().unwrap_or(false));
        let iam = json!({
            "enableIAMAuthentication": authentication,
            "enableIAMAuthorization": authorization,
            "clusterRoles": self.role().as_slice(),
        });
        FLAGS.iter().chain(&["cluster_roles"]).any(|name| self.change.touches(name)).then(|| labelled(&IAM, iam))
    }

    /// The spec of a new type.
    pub fn whole(&self) -> Json {
        let parts = [(ADD_ONS, Some(self.add_on_container())), (VAULT, self.vault.clone()), (IAM, self.iam())];
        let parts = parts.into_iter().filter_map(|(part, object)| Some((part.relation, object?))).collect();
        with(with(self.change.body(), parts), json!({"modelIndex": "ClusterSpec", "clusterMode": "discovered"}))
    }
}

/// A link to the wanted Vault credentials, or null for none. As in the vendor's provider, a name overrides an id.
async fn credentials(api: Api<'_>, change: &Change<'_>) -> Result<Json> {
    let given = [CREDENTIALS_NAME, CREDENTIALS_ID].map(|path| change.wanted.at(path));
    let Some(reference) = given.into_iter().find(|reference| reference.text().is_some()) else { return Ok(Json::Null) };
    let found = api.resolve(VAULT_CREDENTIALS, reference).await?;
    spelling::note_spellings(api.context, CREDENTIALS_NAME, &found.id, &found.name);
    Ok(with(VAULT_CREDENTIALS.link(&found.id), json!({"name": found.name})))
}

/// A type as Nirmata has it. A single part that does not exist is null.
pub struct Spec {
    name: Json,
    own: Json,
    add_ons: Vec<Json>,
    vault: Json,
    vault_roles: Vec<Json>,
    iam: Json,
    rules: Vec<Json>,
}

impl Spec {
    /// For an update, the Vault and IAM settings are read only if it is to change them.
    pub async fn read(api: Api<'_>, id: &Id, update: Option<&Wanted<'_>>) -> Result<Option<Self>> {
        let Some((kind, [specs, add_ons])) = api.tree(CLUSTER_TYPE, id, ["clusterSpecs", ADD_ON.class]).await? else {
            return Ok(None);
        };
        let own = first(specs);
        let for_vault = update.is_none_or(|wanted| wanted.change.touches("vault_auth")).then_some(&VAULT);
        let for_iam = update.is_none_or(|wanted| wanted.iam().is_some()).then_some(&IAM);
        // Most types have neither Vault nor IAM settings, and the spec's links say so.
        let [vault, vault_roles, iam, rules] =
            [(for_vault, VAULT), (for_vault, VAULT_ROLE), (for_iam, IAM), (for_iam, RULE)].map(|(branch, part)| {
                let is_there = branch.is_some_and(|branch| may_hold(&own, branch.relation));
                async move { if is_there { api.below(CLUSTER_TYPE, id.as_str(), part.class).await } else { Ok(Vec::new()) } }
            });
        let (vault, vault_roles, iam, rules) = tokio::try_join!(vault, vault_roles, iam, rules)?;
        let (vault, iam) = (first(vault), first(iam));
        let rules = under(&iam[ROLE.relation][0], rules);
        Ok(Some(Self { name: kind["name"].clone(), own, add_ons, vault, vault_roles, iam, rules }))
    }

    pub fn is_for_registered_clusters(&self) -> bool {
        self.own["clusterMode"].as_str().is_none_or(|mode| mode == "discovered")
    }

    /// The add-ons without the built-in one, given those that the user lists.
    fn own_add_ons(&self, listed: &[Json]) -> Vec<Json> {
        let mut add_ons = self.add_ons.clone();
        if count_kyverno(&add_ons) > count_kyverno(listed)
            && let Some(built_in) = add_ons.iter().position(|add_on| add_on["name"] == KYVERNO)
        {
            add_ons.remove(built_in);
        }
        add_ons
    }

    /// The type as the declaration sees it.
    pub async fn shown(&self, api: Api<'_>, kind: &Object) -> Result<Json> {
        let are_named = check_named(&self.add_ons, "an add-on").is_ok();
        let parts = json!({
            "name": self.name,
            "addons": are_named.then(|| self.own_add_ons(items(&kind.values["addons"].to_json()))),
            "vaultAuth": self.shown_vault(api, kind).await?,
            "iam": if self.iam.is_null() { json!({}) } else { self.iam.clone() },
            "clusterRoles": self.rules,
        });
        Ok(with(self.own.clone(), parts))
    }

    async fn shown_vault(&self, api: Api<'_>, kind: &Object) -> Result<Json> {
        if self.vault.is_null() {
            return Ok(json!([]));
        }
        let vault = with(self.vault.clone(), json!({"roles": self.vault_roles}));
        if is_unlinked(&self.vault, "credentials") {
            return Ok(with(vault, json!({"credentialsName": "", "credentialsId": ""})));
        }
        let Some(id) = linked_id(&self.vault["credentials"]) else { return Ok(vault) };
        let name = spelled(api, kind, CREDENTIALS_NAME, VAULT_CREDENTIALS, id).await?;
        let credentials = match [CREDENTIALS_NAME, CREDENTIALS_ID].map(|path| kind.values.at(path).text()) {
            [Some(_), _] => json!({"credentialsName": name}),
            [None, Some(_)] => json!({"credentialsId": id}),
            [None, None] => json!({"credentialsName": name, "credentialsId": id}),
        };
        Ok(with(vault, credentials))
    }

    pub fn changes(&self, wanted: &Wanted<'_>) -> Result<Transaction> {
        let mut transaction = Transaction::default();
        transaction.update(&self.own, wanted.change.body());
        if wanted.change.touches("addons") {
            check_named(&self.add_ons, "an add-on")?;
            let listed = wanted.change.prior["addons"].to_json();
            match first_link(&self.own, ADD_ONS.relation)? {
                // A block of that name has taken the built-in add-on's place, which must now be restored.
                Some(container) if count_kyverno(&wanted.add_ons) == 0 && count_kyverno(items(&listed)) > 0 => {
                    transaction.align(container, &ADD_ON, &self.add_ons, items(&wanted.add_on_container()["other"]));
                }
                Some(container) => {
                    transaction.align(container, &ADD_ON, &self.own_add_ons(&wanted.add_ons), &wanted.add_ons);
                }
                None => transaction.align(&self.own, &ADD_ONS, &[], &[wanted.add_on_container()]),
            }
        }
        if wanted.change.touches("vault_auth") {
            self.change_vault(&mut transaction, wanted.vault.as_ref());
        }
        if let Some(iam) = wanted.iam() {
            transaction.align(&self.own, &IAM, present(&self.iam), &[iam]);
        }
        if wanted.change.touches("cluster_roles") && !self.iam.is_null() {
            match first_link(&self.iam, ROLE.relation)? {
                Some(role) => transaction.align(role, &RULE, &self.rules, &wanted.rules),
                None => transaction.align(&self.iam, &ROLE, &[], wanted.role().as_slice()),
            }
        }
        Ok(transaction)
    }

    fn change_vault(&self, transaction: &mut Transaction, wanted: Option<&Json>) {
        transaction.align(&self.own, &VAULT, present(&self.vault), wanted.cloned().as_slice());
        let Some(wanted) = wanted.filter(|_| !self.vault.is_null()) else { return };
        transaction.align(&self.vault, &VAULT_ROLE, &self.vault_roles, items(&wanted["roles"]));
        if linked_id(&wanted["credentials"]) != linked_id(&self.vault["credentials"]) {
            transaction.update(&self.vault, json!({"credentials": wanted["credentials"]}));
        }
    }
}

fn present(part: &Json) -> &[Json] {
    if part.is_null() { &[] } else { std::slice::from_ref(part) }
}
