//! Reads the prototypes of `mpi.h`, and says what each parameter is in Fortran.
//!
//! The parameters have the standard's names, which are also Fortran's keywords. Where a C type is
//! ambiguous, as `void *` and `int *` are, the name decides.

/// The ends of the names of functions that only C has.
const ONLY_IN_C: [&str; 6] = ["_c2f", "_f2c", "_c2f08", "_f082c", "_toint", "_fromint"];
/// The functions of MPI 1 whose addresses and attributes are default integers in Fortran.
const FROM_MPI_1: [&str; 15] = [
    "Address",
    "Attr_delete",
    "Attr_get",
    "Attr_put",
    "Errhandler_create",
    "Errhandler_get",
    "Errhandler_set",
    "Keyval_create",
    "Keyval_free",
    "Type_extent",
    "Type_hindexed",
    "Type_hvector",
    "Type_lb",
    "Type_struct",
    "Type_ub",
];

pub struct Function {
    /// Without the prefix `MPI_`.
    pub name: String,
    /// The C type of the result, if that is no error code.
    pub result: Option<String>,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    /// The C type, without `const` and pointers.
    pub base: String,
    pub is_const: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `argc` and `argv`, which Fortran does not pass.
    Omitted,
    /// C takes it by value.
    Value,
    /// C takes the address of one variable.
    Variable,
    Array,
    /// A choice buffer whose contents the call reads or writes.
    Buffer,
    /// A choice buffer of which only the address matters.
    Location,
    /// An address that the call returns.
    Pointer,
    Text,
    Texts,
    Callback,
}

pub fn parse(header: &str) -> Vec<Function> {
    header.split(';').filter_map(Function::parse).collect()
}

impl Function {
    fn parse(statement: &str) -> Option<Self> {
        let (result, rest) = match statement.split_once("MPIO_FUNCTION(") {
            Some((_, rest)) => rest.split_once(", ").map(|(result, rest)| (Some(result), rest))?,
            None => (None, statement.split_once("MPIO_CALL(")?.1),
        };
        let (name, list) = rest.strip_prefix("MPI_")?.split_once(',')?;
        let list = list.trim().trim_matches(['(', ')']).split(',').map(str::trim);
        let parameters = list.filter(|text| !matches!(*text, "void" | "..."));
        let parameters = parameters.map(|text| Parameter::parse(name, text)).collect();
        let function = Self { name: name.into(), result: result.map(String::from), parameters };
        (!ONLY_IN_C.iter().any(|end| name.ends_with(end))).then_some(function)
    }

    /// The parameters that Fortran passes.
    pub fn dummies(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.kind != Kind::Omitted)
    }

    pub fn has(&self, name: &str) -> bool {
        self.dummies().any(|parameter| parameter.name == name)
    }

    pub fn has_ierror(&self) -> bool {
        self.result.is_none() && self.name != "Pcontrol"
    }

    pub fn has_choice(&self) -> bool {
        self.dummies().any(|parameter| matches!(parameter.kind, Kind::Buffer | Kind::Location))
    }

    /// Whether a buffer is still in use after the call, so that the compiler must not copy it.
    pub fn keeps_buffer(&self) -> bool {
        let is_located = self.dummies().any(|parameter| parameter.kind == Kind::Location);
        let goes_on = self.has("request") || self.has("win") || self.name.contains("_begin");
        is_located || (self.has_choice() && goes_on)
    }

    /// The name of the plain form, if this is a large-count form.
    pub fn plain_name(&self) -> Option<&str> {
        self.name.strip_suffix("_c")
    }

    pub fn is_from_mpi_1(&self) -> bool {
        FROM_MPI_1.contains(&self.name.as_str())
    }
}

impl Parameter {
    fn parse(function: &str, text: &str) -> Self {
        let mut words = text.split([' ', '*', '[']).filter(|word| !matches!(*word, "" | "const"));
        let (mut base, name) = (words.next().unwrap(), words.next().unwrap());
        let is_array = text.contains('[') || name.starts_with("array_of_") || base == "MPI_Fint";
        let only_locates = matches!(function, "Compare_and_swap" | "Fetch_and_op")
            || function.contains("attach")
            || function.ends_with("_end");
        let kind = match (base, name) {
            (_, "argc" | "argv") if function != "Comm_spawn" => Kind::Omitted,
            ("char", "argv" | "argvs" | "array_of_commands") => Kind::Texts,
            ("char", _) => Kind::Text,
            (_, "attribute_val" | "extra_state") => {
                base = "MPI_Aint";
                if function.contains("get") { Kind::Variable } else { Kind::Value }
            }
            (_, "baseptr" | "buffer_addr") => Kind::Pointer,
            ("void", "base" | "location") => Kind::Location,
            ("void", _) if only_locates => Kind::Location,
            ("void", _) => Kind::Buffer,
            _ if base.contains("_function") => Kind::Callback,
            _ if is_array => Kind::Array,
            _ if text.contains('*') => Kind::Variable,
            _ => Kind::Value,
        };
        Self { name: name.into(), base: base.into(), is_const: text.starts_with("const"), kind }
    }

    pub fn is_logical(&self) -> bool {
        let names =
            ["commute", "flag", "high", "is_set", "periods", "remain_dims", "reorder", "weighted"];
        names.contains(&self.name.as_str())
    }
}
