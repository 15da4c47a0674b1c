//! Writes the source of the Fortran library: each procedure once, and all the names that it has.
//!
//! The names are those that gfortran gives to MPICH's bindings, so prebuilt programs find them.

use crate::{
    constants::{Constant, HANDLES},
    prototype::Function,
    wrapper::{Convention, definition},
};

/// The procedures that `c/by_hand.h` defines, because their arguments follow no general rule.
const BY_HAND: [&str; 4] =
    ["Grequest_start", "Info_get_string", "Register_datarep", "Register_datarep_c"];
/// Further names: the forms for `type(c_ptr)`, and those of earlier versions of MPICH.
const SYNONYMS: [(&str, &str); 7] = [
    ("Alloc_mem", "alloc_mem_cptr"),
    ("Win_allocate", "win_allocate_cptr"),
    ("Win_allocate_shared", "win_allocate_shared_cptr"),
    ("Win_shared_query", "win_shared_query_cptr"),
    ("Remove_error_class", "delete_error_class"),
    ("Remove_error_code", "delete_error_code"),
    ("Remove_error_string", "delete_error_string"),
];
/// The procedures of `c/by_hand.h` that C does not have, each with its names.
const ONLY_IN_FORTRAN: [(&str, &str); 6] = [
    ("copy_attribute", "comm_dup_fn type_dup_fn win_dup_fn"),
    ("copy_integer_attribute", "dup_fn"),
    ("drop_attribute", "comm_null_copy_fn type_null_copy_fn win_null_copy_fn null_copy_fn"),
    (
        "forget_attribute",
        "comm_null_delete_fn type_null_delete_fn win_null_delete_fn null_delete_fn",
    ),
    ("no_conversion", "conversion_fn_null conversion_fn_null_c"),
    ("nothing", "f_sync_reg"),
];
/// The ends of the names of `MPI_SIZEOF` in MPICH's `use mpi`, by the size that they give.
const SIZEOFS: [(u8, &str); 5] =
    [(1, "ch ch1 i1"), (2, "i2"), (4, "i i4 l l4 r r4"), (8, "cx cx8 d i8 r8"), (16, "cx16")];
const F08_SIZEOFS: &str = "character logical xcomplex32 xcomplex64 xcomplex128 xint8 xint16 xint32 \
                           xint64 xreal32 xreal64 xreal128";

#[derive(Default)]
struct Library(String);

pub fn source<'a>(
    constants: &[Constant],
    functions: &[Function],
    extensions: impl Iterator<Item = &'a str>,
) -> String {
    let mut library = Library("#include \"by_hand.h\"\n".into());
    functions.iter().for_each(|function| library.add_function(function));
    for (target, names) in ONLY_IN_FORTRAN {
        for name in names.split(' ') {
            library.name_legacy(target, "mpi", name);
            library.name_f08(target, "mpi", name);
            library.name(target, format!("__mpi_f08_callbacks_MOD_mpi_{name}"));
        }
    }
    let answered =
        ["GPU_query_support", "Query_cuda_support", "Query_hip_support", "Query_ze_support"];
    for name in extensions.chain(answered) {
        let (target, lower) = (format!("x_{name}"), name.to_lowercase());
        library.0 +=
            &format!("PROCEDURE void {target}(void) {{ unavailable(\"MPIX_{name}\"); }}\n");
        library.name_legacy(&target, "mpix", &lower);
        library.name_f08(&target, "mpix", &lower);
    }
    library.add_module_contents(constants);
    library.0
}

impl Library {
    fn name(&mut self, target: &str, name: String) {
        self.0 += &format!("NAME({target}, {name})\n");
    }

    /// Compilers spell an external name in one of four ways.
    fn name_legacy(&mut self, target: &str, prefix: &str, name: &str) {
        for name in [format!("{prefix}_{name}"), format!("p{prefix}_{name}")] {
            for spelling in [name.to_uppercase(), format!("{name}_"), format!("{name}__"), name] {
                self.name(target, spelling);
            }
        }
    }

    /// MPICH 4.0 marks a large-count form by `_large` at the end, and all its versions have a
    /// profiling prefix of their own.
    fn name_f08(&mut self, target: &str, prefix: &str, name: &str) {
        for prefix in [prefix.into(), format!("p{prefix}"), format!("p{prefix}r")] {
            for suffix in ["f08", "f08ts"] {
                self.name(target, format!("{prefix}_{name}_{suffix}_"));
                if let Some(plain) = name.strip_suffix("_c") {
                    self.name(target, format!("{prefix}_{plain}_{suffix}_large_"));
                }
            }
        }
    }

    /// Defines a procedure unless it is written by hand, and returns its name in C.
    fn define(&mut self, function: &Function, convention: Convention) -> String {
        let Function { name, result, .. } = function;
        if BY_HAND.contains(&name.as_str()) {
            return name.to_lowercase();
        }
        let target = format!("{name}_{}", convention as u8);
        let (result, rest) =
            (result.as_deref().unwrap_or("void"), definition(function, convention));
        self.0 += &format!("PROCEDURE {result} {target}{rest}");
        target
    }

    fn add_function(&mut self, function: &Function) {
        let name = &function.name;
        let f08 = self.define(function, Convention::F08);
        let is_alike =
            definition(function, Convention::Legacy) == definition(function, Convention::F08);
        let legacy = function.plain_name().is_none().then(|| match is_alike {
            true => f08.clone(),
            false => self.define(function, Convention::Legacy),
        });
        let synonyms = SYNONYMS.iter().filter(|synonym| synonym.0 == name).map(|synonym| synonym.1);
        for name in synonyms.chain([name.to_lowercase().as_str()]) {
            self.name_f08(&f08, "mpi", name);
            legacy.iter().for_each(|legacy| self.name_legacy(legacy, "mpi", name));
        }
        if function.keeps_buffer() {
            let target = self.define(function, Convention::BindC);
            for (prefix, suffix) in [("", "fts"), ("P", "fts"), ("", "f08ts"), ("P", "f08ts")] {
                self.name(&target, format!("{prefix}MPI_{name}_{suffix}"));
            }
        }
        if matches!(name.as_str(), "Status_f2f08" | "Status_f082f") {
            for prefix in ["mpi", "pmpi"] {
                self.name(&f08, format!("__mpi_f08_types_MOD_{prefix}_{}", name.to_lowercase()));
            }
        }
    }

    /// What the object files of the modules would hold.
    fn add_module_contents(&mut self, constants: &[Constant]) {
        for Constant { name, value, .. } in constants.iter().filter(|it| it.handle_type().is_some())
        {
            let name = name.to_lowercase();
            self.0 += &format!("const int __mpi_f08_compile_constants_MOD_{name} = {value};\n");
        }
        let handles = HANDLES.map(|handle| format!("mpi_{}", handle.to_lowercase()));
        for handle in handles.iter().map(String::as_str).chain(["mpix_stream"]) {
            let (_, short) = handle.split_once('_').unwrap();
            for (target, test) in [("are_equal", "eq"), ("differ", "neq")] {
                self.name(target, format!("__mpi_constants_MOD_{short}{test}"));
                for operands in [test.into(), format!("f08_{test}_f"), format!("f_{test}_f08")] {
                    self.name(target, format!("__mpi_f08_types_MOD_{handle}_{operands}"));
                }
            }
            for direction in ["c2f", "f2c"] {
                self.name("internal", format!("__mpi_f08_types_MOD_{handle}_{direction}"));
            }
            for module in ["mpi_constants", "mpi_f08_types"] {
                self.0 += &format!("DERIVED_TYPE({module}, {module}_M{}, 1)\n", &handle[1..]);
            }
        }
        for (size, ends) in SIZEOFS {
            for (end, vector) in ends.split(' ').flat_map(|end| [(end, ""), (end, "v")]) {
                self.name(
                    &format!("size_{size}"),
                    format!("__mpi_sizeofs_MOD_mpi_sizeof_{end}{vector}"),
                );
            }
        }
        for end in F08_SIZEOFS.split_whitespace() {
            self.name("element_size", format!("__mpi_f08_types_MOD_mpi_sizeof_{end}"));
        }
    }
}
