//! Reads each job with prost. oracle/runtimes/programs.py writes the file `$JOBS`, and describes the output.
#![allow(warnings)]
use prost::Message;

fn encoded(message: &impl Message) -> String {
    message.encode_to_vec().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `copy_default` copies the default of the job's field into an empty message, if that field is unset.
fn read<M: Message + Default>(data: &[u8], copy_default: fn(&M, &mut M)) {
    let message = match M::decode(data) {
        Ok(message) => message,
        Err(_) => return println!("rejected"),
    };
    let mut defaults = M::default();
    copy_default(&message, &mut defaults);
    println!("{}\t{}", encoded(&message), encoded(&defaults));
}

include!(env!("JOBS"));
