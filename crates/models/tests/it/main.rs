//! The store, against a scripted hub on the loopback interface.
#![cfg(test)]

mod derived;
mod faults;
mod folders;
mod home;
mod hub;
mod resolving;
mod sharing;
