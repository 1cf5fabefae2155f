//! The sandbox's certificate authority. Every port speaks HTTPS as well as HTTP.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

use crate::Error;
use crate::vault::Vault;

pub const CERTIFICATE_FILE: &str = "ca.pem";

pub struct Authority {
    /// In PEM.
    pub certificate: String,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    pub fn open(vault: &Vault) -> Result<Self, Error> {
        let key = vault.keep("ca-key.pem", || Ok(KeyPair::generate().map_err(Error::keys)?.serialize_pem()))?;
        let key = KeyPair::from_pem(&key).map_err(Error::keys)?;
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Flotilla sandbox");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let certificate = vault.keep(CERTIFICATE_FILE, || Ok(params.self_signed(&key).map_err(Error::keys)?.pem()))?;
        Ok(Self { certificate, issuer: Issuer::new(params, key) })
    }

    /// A certificate for these names, with its key.
    pub fn issue(&self, names: &[&str]) -> Result<(rcgen::Certificate, KeyPair), Error> {
        let issue = || {
            let key = KeyPair::generate()?;
            let mut params = CertificateParams::new(names.iter().map(ToString::to_string).collect::<Vec<_>>())?;
            params.use_authority_key_identifier_extension = true;
            Ok((params.signed_by(&key, &self.issuer)?, key))
        };
        issue().map_err(|error: rcgen::Error| Error::keys(error))
    }

    /// Admits clients without a certificate too: a simulator decides where one is needed.
    pub fn acceptor(&self) -> Result<TlsAcceptor, Error> {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_slice(self.certificate.as_bytes()).map_err(Error::keys)?)
            .map_err(Error::keys)?;
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), crypto.clone()).allow_unauthenticated();
        let (certificate, key) = self.issue(&["127.0.0.1", "localhost"])?;
        let config = ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions();
        let config = config.map_err(Error::keys)?.with_client_cert_verifier(clients.build().map_err(Error::keys)?);
        Ok(Arc::new(config.with_single_cert(vec![certificate.der().clone()], key.into()).map_err(Error::keys)?).into())
    }
}
