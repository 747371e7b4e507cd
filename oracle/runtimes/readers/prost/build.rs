//! Generates code for each descriptor set in the folder `$SCHEMAS`, since prost has no dynamic messages.
use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let schemas = env::var("SCHEMAS").unwrap();
    println!("cargo:rerun-if-env-changed=SCHEMAS");
    println!("cargo:rerun-if-changed={schemas}");
    for entry in fs::read_dir(schemas)? {
        let set = entry?.path();
        let out = Path::new(&env::var("OUT_DIR").unwrap()).join(set.file_stem().unwrap());
        fs::create_dir_all(&out)?;
        prost_build::Config::new()
            .file_descriptor_set_path(&set)
            .skip_protoc_run()
            .compile_well_known_types()
            .out_dir(&out)
            .include_file("all.rs")
            .compile_protos(&[] as &[&str], &[] as &[&str])?;
    }
    Ok(())
}
