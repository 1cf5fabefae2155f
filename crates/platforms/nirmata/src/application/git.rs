//! `nirmata_git_application`.

use flotilla_engine::schema::{Absent, Bool, Declaration, Replace, Text, Update, list, optional, required};
use flotilla_engine::{Change, Error, Json, Object, Progress, Result, Review, Started, Value, async_trait, json};
use futures_util::future::OptionFuture;

use super::{Source, Upstream, catalog_argument, catalog_for, publish, release_results, with_release};
use crate::api::Api;
use crate::model::{
    APPLICATION, GIT_CREDENTIAL, GIT_UPSTREAM, first, id_of, is_unlinked, linked_id, may_hold, not_empty, text, with,
};
use crate::spelling::{self, spelled, unless_omitted};
use crate::transaction::{Part, Transaction};

const PATH: &str = "kustomization_file_path";
const SYNC_ADVICE: &str = "Check git_repository, git_branch and git_credentials.";

/// Each flag stands for the presence of a child.
const OVERLAYS: [(&str, Part); 2] = [
    ("fixed_kustomization", overlay("KustomizeConfig", "kustomizeConfig")),
    ("target_based_kustomization", overlay("PatchConfig", "patchConfig")),
];

const fn overlay(class: &'static str, relation: &'static str) -> Part {
    Part { class, relation, key: None, fields: &["overlayFile"] }
}

pub struct Git;

#[async_trait]
impl Source for Git {
    const UPSTREAM: Upstream = Upstream::Git;

    fn declare() -> Declaration {
        let attributes = vec![
            catalog_argument(),
            optional("namespace", Text, Replace, "The namespace to run in; the application's name if omitted."),
            required("git_credentials", Text, Update, "The name or id of a Git credential; `\"\"` for none.")
                .not_in_body(),
            required("git_repository", Text, Update, "The repository's URL.")
                .check(not_empty())
                .wire("gitUpstream.repository"),
            required("git_branch", Text, Update, "The branch to follow.").check(not_empty()).wire("gitUpstream.branch"),
            optional("git_directory_list", list(Text), Update, "The directories that hold the manifests.")
                .wire("gitUpstream.directoryList")
                .absent(Absent::Cleared),
            optional("git_include_list", list(Text), Update, "Patterns for the files to use, such as `*.yaml`.")
                .wire("gitUpstream.includeList")
                .absent(Absent::Cleared),
            optional("fixed_kustomization", Bool, Update, "Whether one kustomization serves all.").not_in_body(),
            optional("target_based_kustomization", Bool, Update, "Whether each target has its own.").not_in_body(),
            optional(PATH, Text, Update, "The path of the kustomization in the repository.").not_in_body().moot_when(
                |values| OVERLAYS.iter().all(|(flag, _)| !is_on(values, flag) && !values[*flag].is_unknown()),
            ),
        ];
        let description = "An application that is published from a Git repository.";
        Self::UPSTREAM.declare(description, [attributes, release_results()].concat()).timeouts(20, 20, 20)
    }

    async fn create(api: Api<'_>, new: &Change<'_>) -> Result<Started> {
        let (catalog, credential) = tokio::try_join!(catalog_for(api, &new.wanted), credential(api, &new.wanted))?;
        let body = new.body();
        let mut upstream = with(body["gitUpstream"].clone(), json!({"name": body["name"]}));
        if !credential.is_null() {
            upstream = with(upstream, json!({"gitCredential": credential}));
        }
        let overlays = OVERLAYS.iter().filter_map(|(flag, part)| Some((part.relation, wanted_overlay(new, flag)?)));
        let base = with(json!({"namespace": body["name"]}), overlays.collect());
        let rest = json!({"gitUpstream": upstream, "parent": catalog.id, "upstreamType": "git"});
        publish(api, &catalog, &with(with(base, body), rest)).await
    }

    async fn finish(api: Api<'_>, application: &Object) -> Result<()> {
        let look = || async {
            let upstream = upstream_of(api, application).await?;
            match text(&upstream, "lastGitSyncStatus") {
                "success" => Ok(Progress::Done(())),
                "failed" => Err(Error::new(sync_failure(&upstream)).advise(SYNC_ADVICE)),
                _ => Ok(Progress::Pending("waiting for the first sync with the repository".into())),
            }
        };
        api.context.wait(look).await
    }

    async fn read(api: Api<'_>, application: &Object) -> Result<Option<Json>> {
        let read = with_release(api, application, with_upstream(api, application));
        let Some((found, [fixed, targeted])) = with_overlays(api, application, read).await? else { return Ok(None) };
        let shown = json!({
            "namespace": unless_omitted(api.context, application, "namespace", &found["namespace"]),
            "fixedKustomization": !fixed.is_empty(),
            "targetBasedKustomization": !targeted.is_empty(),
            "kustomizationFilePath": fixed.first().or(targeted.first()).map(|overlay| &overlay["overlayFile"]),
        });
        Ok(Some(with(found, shown)))
    }

    async fn update(api: Api<'_>, application: &Object, change: &Change<'_>) -> Result<()> {
        let mut fields = with(json!({}), change.body()["gitUpstream"].clone());
        if change.touches("git_credentials") {
            fields = with(fields, json!({"gitCredential": credential(api, &change.wanted).await?}));
        }
        if fields != json!({}) {
            api.put(GIT_UPSTREAM, &id_of(&upstream_of(api, application).await?)?, &fields).await?;
        }
        if !change.touches(PATH) && !OVERLAYS.iter().any(|(flag, _)| change.touches(flag)) {
            return Ok(());
        }
        let draft = || async {
            let found = with_overlays(api, application, api.get(APPLICATION, application.id.as_str())).await?;
            let (found, overlays) = found.ok_or_else(|| Error::new("The application is gone."))?;
            let mut transaction = Transaction::default();
            for ((flag, part), existing) in OVERLAYS.iter().zip(overlays) {
                transaction.align(&found, part, &existing, wanted_overlay(change, flag).as_slice());
            }
            Ok(transaction)
        };
        api.transact(APPLICATION, draft).await
    }

    fn ailments(application: &Json) -> Vec<String> {
        let upstream = &application["gitUpstream"];
        if upstream["lastGitSyncStatus"] != "failed" {
            return Vec::new();
        }
        vec![sync_failure(upstream), SYNC_ADVICE.into()]
    }

    fn review(plan: &mut Review<'_>) {
        spelling::warn_if_left(plan, "namespace", plan.prior["name"].as_str().unwrap_or_default());
        let flags: Vec<_> = OVERLAYS.iter().map(|(flag, _)| *flag).filter(|flag| is_on(plan.wanted, flag)).collect();
        let has_path = plan.wanted[PATH].text().is_some() || plan.wanted[PATH].is_unknown();
        match flags[..] {
            [one, other] => {
                plan.refuse(other, "Conflicting arguments", format!("Only one of {one} and {other} can be true."));
            }
            [flag] if !has_path => plan.refuse(flag, format!("{PATH} is missing"), format!("{flag} needs it. Set it.")),
            _ => {}
        }
    }
}

fn sync_failure(upstream: &Json) -> String {
    let reason = upstream["lastGitSyncError"].as_str().unwrap_or("no reason given");
    format!("Nirmata could not read the repository: {reason}")
}

/// The application with its repository and credential.
async fn with_upstream(api: Api<'_>, application: &Object) -> Result<Option<Json>> {
    let Some((found, [upstreams])) = api.tree(APPLICATION, &application.id, [GIT_UPSTREAM.name]).await? else {
        return Ok(None);
    };
    let upstream = first(upstreams);
    let credential = match linked_id(&upstream["gitCredential"]) {
        Some(id) => spelled(api, application, "git_credentials", GIT_CREDENTIAL, id).await?,
        None if is_unlinked(&upstream, "gitCredential") => "".into(),
        None => Json::Null,
    };
    Ok(Some(with(found, json!({"gitUpstream": upstream, "gitCredentials": credential}))))
}

fn is_on(values: &Value, flag: &str) -> bool {
    values[flag].as_bool() == Some(true)
}

fn wanted_overlay(change: &Change<'_>, flag: &str) -> Option<Json> {
    is_on(&change.wanted, flag).then(|| json!({"overlayFile": change.wanted[PATH].to_json()}))
}

/// Runs `read`, and adds the application's children of each kind in [`OVERLAYS`]. A kind that state has is read at the
/// same time, and another only if the application turns out to link to it.
async fn with_overlays(
    api: Api<'_>,
    application: &Object,
    read: impl Future<Output = Result<Option<Json>>>,
) -> Result<Option<(Json, [Vec<Json>; 2])>> {
    let below = |part: &Part| api.below(APPLICATION, application.id.as_str(), part.class);
    let expected = OVERLAYS.iter().position(|(flag, _)| is_on(&application.values, flag));
    let (found, mut early) = tokio::join!(read, OptionFuture::from(expected.map(|at| below(&OVERLAYS[at].1))));
    let Some(found) = found? else { return Ok(None) };
    let mut overlays = [Vec::new(), Vec::new()];
    for (at, (_, part)) in OVERLAYS.iter().enumerate().filter(|(_, (_, part))| may_hold(&found, part.relation)) {
        overlays[at] = match early.take_if(|_| expected == Some(at)) {
            Some(children) => children?,
            None => below(part).await?,
        };
    }
    Ok(Some((found, overlays)))
}

async fn upstream_of(api: Api<'_>, application: &Object) -> Result<Json> {
    api.below(APPLICATION, application.id.as_str(), GIT_UPSTREAM.name).await.map(first)
}

/// A link to the wanted credential, or null for none.
async fn credential(api: Api<'_>, wanted: &Value) -> Result<Json> {
    if wanted["git_credentials"].text().is_none() {
        return Ok(Json::Null);
    }
    let credential = api.resolve(GIT_CREDENTIAL, &wanted["git_credentials"]).await?;
    spelling::note_spellings(api.context, "git_credentials", &credential.id, &credential.name);
    Ok(GIT_CREDENTIAL.link(&credential.id))
}
