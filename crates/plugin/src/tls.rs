//! Mutual TLS with the CLI, each side pinning the other's self-signed certificate.

use std::error::Error;
use std::sync::Arc;

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, aws_lc_rs, ring, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};
use tokio_rustls::TlsAcceptor;

/// ring cannot verify the CLI's P-521 certificate. aws-lc can, but takes 20 ms or more to seed its random source unless
/// it is built with a setting that `cargo install` does not read. So it only verifies, which needs no randomness.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, which a private socket does not need")]
fn crypto() -> Arc<CryptoProvider> {
    let signature_verification_algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
    Arc::new(CryptoProvider { signature_verification_algorithms, ..ring::default_provider() })
}

/// An acceptor that admits only the holder of `client_pem`, and the certificate that it presents.
pub fn acceptor(client_pem: &str) -> Result<(TlsAcceptor, CertificateDer<'static>), Box<dyn Error + Send + Sync>> {
    let crypto = crypto();
    let pinned =
        PinnedClient { certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())?, crypto: crypto.clone() };
    // The CLI checks the certificate against this name.
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let certificate = identity.cert.der().clone();
    let mut config = ServerConfig::builder_with_provider(crypto)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(Arc::new(pinned))
        .with_single_cert(vec![certificate.clone()], identity.signing_key.into())?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok((Arc::new(config).into(), certificate))
}

/// The CLI's certificate is flagged as an authority, which the stock verifier refuses of a client.
#[derive(Debug)]
struct PinnedClient {
    certificate: CertificateDer<'static>,
    crypto: Arc<CryptoProvider>,
}

impl ClientCertVerifier for PinnedClient {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if *presented == self.certificate {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.crypto.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.crypto.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertifiedKey, KeyPair};
    use rustls::sign::SingleCertAndKey;
    use rustls::{ClientConfig, RootCertStore};

    use super::*;

    fn identity() -> CertifiedKey<KeyPair> {
        rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
    }

    /// Whether a server that pins `pinned` admits a client that shows a certificate and signs with a key.
    async fn admits(pinned: &rcgen::Certificate, client: Option<(&rcgen::Certificate, &KeyPair)>) -> bool {
        let (acceptor, certificate) = acceptor(&pinned.pem()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate).unwrap();
        let crypto = crypto();
        let builder = ClientConfig::builder_with_provider(crypto.clone()).with_safe_default_protocol_versions();
        let builder = builder.unwrap().with_root_certificates(roots);
        let config = match client {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let key = crypto.key_provider.load_private_key(key.serialize_der().try_into().unwrap()).unwrap();
                let certified = rustls::sign::CertifiedKey::new(vec![certificate.der().clone()], key);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified)))
            }
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
        tokio::join!(acceptor.accept(near), connector.connect("localhost".try_into().unwrap(), far)).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_holder_of_the_pinned_certificate_gets_in() {
        let (cli, other) = (identity(), identity());
        assert!(admits(&cli.cert, Some((&cli.cert, &cli.signing_key))).await);
        assert!(!admits(&cli.cert, None).await);
        assert!(!admits(&cli.cert, Some((&other.cert, &other.signing_key))).await);
        assert!(!admits(&cli.cert, Some((&cli.cert, &other.signing_key))).await);
    }
}
