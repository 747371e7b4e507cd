//! Runs prost-build on each descriptor set named in the arguments, and writes the code beside it.
//! If prost-build refuses a schema, this prints the set's path, a tab and the reason.
use std::{env, panic, path::Path};

fn main() {
    for set in env::args().skip(1) {
        let result = panic::catch_unwind(|| {
            prost_build::Config::new()
                .file_descriptor_set_path(&set)
                .skip_protoc_run()
                .out_dir(Path::new(&set).parent().unwrap())
                .compile_protos(&[] as &[&str], &[] as &[&str])
                .unwrap()
        });
        if let Err(reason) = result {
            println!("{set}\t{}", reason.downcast_ref::<String>().map_or("prost-build panicked", String::as_str));
        }
    }
}
