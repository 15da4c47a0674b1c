//! Gives the library MPICH's name, so that it can take that one's place.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmpi.so.12");
}
