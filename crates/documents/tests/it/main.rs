//! Each format, from files that real programs wrote and from ones that are made here.
#![cfg(test)]

mod docx;
mod mail;
mod markup;
mod pdf;
mod real;
mod support;
