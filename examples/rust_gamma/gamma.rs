//! `fn.rust.gamma`: a plugin in Rust 1.77 or later, with no crates and nothing to link.
//!
//!     rustc --edition 2021 -O --crate-type cdylib gamma.rs -o libdali_gamma.so
mod abi;

use std::ffi::{c_void, CStr};
use std::mem::size_of;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::ptr::{from_ref, null, null_mut};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use abi::{Host, Status};

/// The instance for one node of a graph.
struct Gamma {
    host: &'static Host,
    table: [u8; 256],
}

/// Lets no panic reach Headrace, where it would end the process.
unsafe fn guarded(host: &Host, work: impl FnOnce() -> Status) -> Status {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| (host.fail)(abi::FAILED, c"the plugin panicked".as_ptr()))
}

unsafe extern "C" fn create(host: *mut c_void, spec: &abi::Spec, out: &mut *mut c_void) -> Status {
    let host = &*host.cast::<Host>();
    guarded(host, || {
        let arguments = from_raw_parts(spec.arguments, spec.num_arguments as usize);
        let argument = arguments.iter().find(|each| CStr::from_ptr((***each).name) == c"gamma");
        let gamma = *(**argument.expect("the schema has it")).values.cast::<f64>();
        if gamma.is_nan() || gamma <= 0.0 {
            return (host.fail)(abi::BAD_VALUE, c"`gamma` must be positive".as_ptr());
        }
        let table = std::array::from_fn(|i| (255.0 * (i as f64 / 255.0).powf(gamma)).round() as u8);
        *out = Box::into_raw(Box::new(Gamma { host, table })).cast();
        abi::OK
    })
}

unsafe extern "C" fn destroy(instance: *mut c_void) {
    drop(Box::from_raw(instance.cast::<Gamma>()));
}

unsafe extern "C" fn run(instance: *mut c_void, run: *mut abi::Run) -> Status {
    let Gamma { host, table } = &*instance.cast::<Gamma>();
    guarded(host, || {
        let input = **(*run).inputs;
        if input.dtype != abi::UINT8 {
            return (host.fail)(abi::BAD_VALUE, c"the input must be uint8".as_ptr());
        }
        let rank = input.rank as usize;
        let mut samples = vec![null_mut(); input.num_samples as usize];
        for (i, sample) in samples.iter_mut().enumerate() {
            let size = (0..rank).map(|axis| *input.extents.add(i * rank + axis) as usize).product();
            if size == 0 {
                continue;
            }
            let status = (host.allocate_output)(run, 0, size, sample);
            if status != abi::OK {
                return status;
            }
            let from = from_raw_parts((*input.data.add(i)).cast::<u8>(), size);
            let to = from_raw_parts_mut(sample.cast::<u8>(), size);
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = table[from as usize]);
        }
        let struct_size = size_of::<abi::Batch>();
        (host.set_output)(run, 0, &abi::Batch { struct_size, data: samples.as_ptr(), ..input })
    })
}

#[no_mangle]
unsafe extern "C" fn headrace_plugin_v1(host: &'static Host, registrar: *mut c_void) -> Status {
    let default: f64 = 2.2;
    let gamma = abi::Argument {
        struct_size: size_of::<abi::Argument>(),
        name: c"gamma".as_ptr(),
        kind: abi::KIND_FLOAT,
        flags: abi::ARGUMENT_HAS_VALUE,
        values: from_ref(&default).cast(),
        num_values: 1,
        doc: c"The exponent.".as_ptr(),
    };
    let arguments = [from_ref(&gamma)];
    let schema = abi::Schema {
        struct_size: size_of::<abi::Schema>(),
        name: c"rust__Gamma".as_ptr(),
        doc: c"Raises uint8 values, as fractions of 255, to a power.".as_ptr(),
        warning: null(),
        flags: 0,
        min_inputs: 1,
        max_inputs: 1,
        num_outputs: 1,
        inputs: null(),
        arguments: arguments.as_ptr(),
        parents: null(),
        num_inputs: 0,
        num_arguments: 1,
    };
    let operator = abi::Operator {
        struct_size: size_of::<abi::Operator>(),
        schema: schema.name,
        backend: abi::BACKEND_CPU,
        context: from_ref(host).cast_mut().cast(),
        create,
        destroy,
        run,
    };
    // Headrace remembers a failure of either, and then refuses the whole plugin.
    (host.add_schema)(registrar, &schema);
    (host.add_operator)(registrar, &operator)
}
