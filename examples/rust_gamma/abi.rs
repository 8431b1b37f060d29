//! The part of `headrace/plugin_abi.h` that the example needs. A struct may stop early, since the
//! ABI only grows at the end and takes what lies beyond `struct_size` for zero.
#![allow(dead_code)]

use std::ffi::{c_char, c_void};

pub type Status = i32;
pub const OK: Status = 0;
pub const FAILED: Status = 1;
pub const BAD_VALUE: Status = 2;

pub const BACKEND_CPU: i32 = 0;
pub const KIND_FLOAT: i32 = 2;
pub const ARGUMENT_HAS_VALUE: u32 = 8;
pub const UINT8: i32 = 0;

#[repr(C)]
pub struct Argument {
    pub struct_size: usize,
    pub name: *const c_char,
    pub kind: i32,
    pub flags: u32,
    pub values: *const c_void,
    pub num_values: usize,
    pub doc: *const c_char,
}

#[repr(C)]
pub struct Spec {
    pub struct_size: usize,
    pub schema: *const c_char,
    pub name: *const c_char,
    pub arguments: *const *const Argument,
    pub num_arguments: i32,
}

#[repr(C)]
pub struct Schema {
    pub struct_size: usize,
    pub name: *const c_char,
    pub doc: *const c_char,
    pub warning: *const c_char,
    pub flags: u32,
    pub min_inputs: i32,
    pub max_inputs: i32,
    pub num_outputs: i32,
    pub inputs: *const *const c_void,
    pub arguments: *const *const Argument,
    pub parents: *const *const c_char,
    pub num_inputs: i32,
    pub num_arguments: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Batch {
    pub struct_size: usize,
    pub dtype: i32,
    pub rank: i32,
    pub num_samples: i32,
    pub memory: i32,
    pub layout: *const c_char,
    pub extents: *const i64,
    pub data: *const *mut c_void,
}

#[repr(C)]
pub struct Run {
    pub struct_size: usize,
    pub batch_size: i32,
    pub num_inputs: i32,
    pub inputs: *const *const Batch,
}

#[repr(C)]
pub struct Operator {
    pub struct_size: usize,
    pub schema: *const c_char,
    pub backend: i32,
    pub context: *mut c_void,
    pub create: unsafe extern "C" fn(*mut c_void, &Spec, &mut *mut c_void) -> Status,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    pub run: unsafe extern "C" fn(*mut c_void, *mut Run) -> Status,
}

#[repr(C)]
pub struct Host {
    pub struct_size: usize,
    pub fail: unsafe extern "C" fn(Status, *const c_char) -> Status,
    pub last_error: unsafe extern "C" fn() -> *const c_char,
    pub warn: unsafe extern "C" fn(*const c_char),
    pub add_schema: unsafe extern "C" fn(*mut c_void, &Schema) -> Status,
    pub add_operator: unsafe extern "C" fn(*mut c_void, &Operator) -> Status,
    pub add_source: unsafe extern "C" fn(*mut c_void, *const c_void) -> Status,
    pub allocate_output: unsafe extern "C" fn(*mut Run, i32, usize, &mut *mut c_void) -> Status,
    pub set_output: unsafe extern "C" fn(*mut Run, i32, &Batch) -> Status,
}
