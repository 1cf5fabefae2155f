//! Add-ons without which a cluster stops working. A destroy leaves them installed, and a create takes them over.

/// What an add-on carries, with the words that show it in an application's name. Nirmata records nothing else of it.
const ROLES: [(&str, &[&str]); 3] = [
    ("network", &["cni", "antrea", "calico", "canal", "cilium", "flannel", "kube-proxy", "multus", "weave-net"]),
    ("DNS", &["coredns", "core-dns", "kube-dns", "node-local-dns", "nodelocaldns"]),
    ("storage", &["csi", "ceph", "longhorn", "openebs", "portworx", "rook"]),
];

/// `network`, `DNS` or `storage`, if an application of this name carries that.
pub fn role_of(application: &str) -> Option<&'static str> {
    let words = application.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let words = format!("-{words}-");
    let (role, _) = ROLES.iter().find(|(_, signs)| signs.iter().any(|sign| words.contains(&format!("-{sign}-"))))?;
    Some(role)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        let names = ["aws_vpc_CNI", "kube-dns", "ebs-csi-driver", "external-dns", "brooklyn", "kyverno"];
        assert_eq!(names.map(role_of), [Some("network"), Some("DNS"), Some("storage"), None, None, None]);
    }
}
