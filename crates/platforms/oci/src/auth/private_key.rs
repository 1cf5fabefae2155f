//! RSA keys in the forms that Oracle's console and OpenSSL write.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use flotilla_engine::{Error, Result, Secret, Setting};
use md5::{Digest, Md5};
use pkcs8::EncryptedPrivateKeyInfoRef;

pub struct PrivateKey(RsaKeyPair);

impl PrivateKey {
    pub fn parse(pem: &Setting, password: Option<&Setting>) -> Result<Self> {
        let unusable = |flaw: &str| {
            Error::new(format!("The private key in {pem} {flaw}."))
                .advise("Give the RSA key, of at least 2048 bits and in PEM, whose public half the user has in OCI.")
        };
        let blocks = pem::parse_many(pem.secret().expose()).map_err(|_| unusable("is not valid PEM"))?;
        let block =
            blocks.iter().find(|block| block.tag().ends_with("PRIVATE KEY")).ok_or_else(|| match blocks.first() {
                Some(other) => unusable(&format!("is a {}", other.tag())),
                None => unusable("is not PEM"),
            })?;
        let from_der = |der: &[u8]| RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).map(Self).ok();
        let cipher = block.headers().get("DEK-Info");
        if cipher.is_none() && block.tag() != "ENCRYPTED PRIVATE KEY" {
            return from_der(block.contents()).ok_or_else(|| unusable("is not a usable RSA key"));
        }
        let password = password.ok_or_else(|| {
            unusable("is encrypted").advise("Set private_key_password, or pass_phrase in the profile.")
        })?;
        let decrypted = match cipher {
            Some(cipher) => decrypt_traditional(cipher, block.contents(), &password.secret()),
            None => EncryptedPrivateKeyInfoRef::try_from(block.contents())
                .and_then(|key| key.decrypt(password.secret().expose()))
                .ok()
                .map(|document| document.as_bytes().to_vec()),
        };
        decrypted
            .and_then(|der| from_der(&der))
            .ok_or_else(|| unusable("cannot be decrypted").advise(format!("Correct {password}.")))
    }

    /// A key for one session.
    pub fn generate() -> Result<Self> {
        RsaKeyPair::generate(KeySize::Rsa2048).map(Self).map_err(|_| Error::new("A session key could not be made."))
    }

    /// The public half in DER, with its algorithm.
    pub fn public_half(&self) -> Result<Vec<u8>> {
        let der = self.0.public_key().as_der().map_err(|_| Error::new("The public key could not be written."))?;
        Ok(der.as_ref().to_vec())
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let mut signature = vec![0; self.0.public_modulus_len()];
        let signed = self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature);
        signed.map(|()| signature).map_err(|_| Error::new("The private key could not sign the request."))
    }

    /// As the console shows it.
    pub fn fingerprint(&self) -> Option<String> {
        Some(with_colons(&Md5::digest(self.public_half().ok()?)))
    }
}

pub fn with_colons(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
}

/// OpenSSL's traditional encryption, which Oracle's own instructions produce and no maintained crate reads.
fn decrypt_traditional(dek_info: &str, ciphertext: &[u8], password: &Secret) -> Option<Vec<u8>> {
    fn cbc<C: BlockCipherDecrypt + KeyInit>(key: &[u8], iv: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        cbc::Decryptor::<C>::new_from_slices(key, iv).ok()?.decrypt_padded_vec::<Pkcs7>(ciphertext).ok()
    }
    let (cipher, iv) = dek_info.trim().split_once(',')?;
    let iv = hex::decode(iv).ok()?;
    // The key is a chain of MD5 digests over the password, salted with the start of the IV.
    let salted = [password.expose().as_bytes(), iv.get(..8)?].concat();
    let first = Md5::digest(&salted);
    let key = [first, Md5::new().chain_update(first).chain_update(&salted).finalize()].concat();
    match cipher {
        "AES-128-CBC" => cbc::<aes::Aes128>(&key[..16], &iv, ciphertext),
        "AES-192-CBC" => cbc::<aes::Aes192>(&key[..24], &iv, ciphertext),
        "AES-256-CBC" => cbc::<aes::Aes256>(&key, &iv, ciphertext),
        "DES-EDE3-CBC" => cbc::<des::TdesEde3>(&key[..24], &iv, ciphertext),
        _ => None,
    }
}
