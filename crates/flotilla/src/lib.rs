//! Flotilla's commands.

mod checksum;
mod cli;
pub mod configuration;
pub mod demo;
pub mod discover;
pub mod doctor;
pub mod install;
pub mod platforms;
pub mod plugin;
pub mod run;
pub mod sandbox;
mod site;
mod table;
pub mod token;
