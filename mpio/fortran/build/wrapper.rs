//! Writes the C function that stands for one Fortran procedure.

use crate::prototype::{Function, Kind, Parameter};

/// The ways in which a procedure can be called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// `mpif.h` and most of `use mpi`. A buffer is an address.
    Legacy,
    /// `use mpi_f08`. A buffer is gfortran's own descriptor.
    F08,
    /// A `bind(C)` interface. A buffer is the standard's descriptor, which unlike gfortran's own
    /// can describe a section such as `particles%x` without a copy.
    BindC,
}

/// The parts of the function's text.
#[derive(Default)]
struct Wrapper {
    parameters: Vec<String>,
    /// The lengths of strings, which Fortran passes after all other arguments.
    lengths: Vec<String>,
    before: String,
    arguments: Vec<String>,
    after: String,
}

/// The parameter list and the body.
pub fn definition(function: &Function, convention: Convention) -> String {
    let mut wrapper = Wrapper::default();
    for parameter in &function.parameters {
        wrapper.add(function, parameter, convention);
    }
    let Wrapper { mut parameters, lengths, mut before, arguments, mut after } = wrapper;
    parameters.extend(function.has_ierror().then(|| "int *ierror".into()));
    let parameters = [parameters, lengths].concat().join(", ");

    // Attributes differ between the languages, so the C library has forms for Fortran.
    let is_attribute = function.has("attribute_val") || function.has("extra_state");
    let (name, arguments) = (&function.name, arguments.join(", "));
    let mut call = format!("{}_{name}({arguments})", if is_attribute { "MPIO" } else { "MPI" });
    if !function.has_ierror() {
        let verb = if function.result.is_some() { "return " } else { "" };
        return format!("({parameters})\n{{\n{verb}{call};\n}}\n");
    }
    if name.ends_with("_end") {
        after += "MPIO_Section_end(*fh);\n";
    }
    if convention != Convention::Legacy && function.dummies().any(|it| it.kind == Kind::Buffer) {
        before.insert_str(0, "void *sections = NULL;\n");
        if function.has("request") {
            after += "if (sections && !code) MPIO_Section_attach(&sections, *request);\n";
        } else if name.contains("_begin") {
            after += "if (sections && !code) MPIO_Section_begin(&sections, *fh);\n";
        } else if function.has("win") {
            // No request tells when the copy may go, so the access is completed locally at once.
            before += "MPI_Request request;\n";
            let requested = format!("PMPI_R{}({arguments}, &request)", name.to_lowercase());
            call = format!("sections ? completed({requested}, &request) : {call}");
        }
        after += "if (sections) MPIO_Section_close(&sections);\n";
    }
    format!(
        "({parameters})\n{{\n{before}int code = {call};\n{after}if (ierror) *ierror = code;\n}}\n"
    )
}

impl Wrapper {
    fn add(&mut self, function: &Function, parameter: &Parameter, convention: Convention) {
        let Parameter { name, base, is_const, kind } = parameter;
        let is_narrow = function.is_from_mpi_1() && base == "MPI_Aint";
        let descriptor = if convention == Convention::BindC { "standard" } else { "gfortran" };
        let (mut before, mut after) = (String::new(), String::new());
        let argument = match kind {
            Kind::Omitted => return self.arguments.push("0".into()),
            Kind::Value if base == "MPI_File" => format!("PMPI_File_f2c(*{name})"),
            Kind::Value => format!("*{name}"),
            Kind::Buffer | Kind::Location if convention == Convention::Legacy => {
                format!("buffer_of({name})")
            }
            Kind::Location => format!("buffer_of(*(void **) {name})"),
            Kind::Buffer => {
                before = format!(
                    "void *{name}_c = open_{descriptor}(&sections, {name}, {});\n",
                    u8::from(!is_const)
                );
                format!("{name}_c")
            }
            // Only `mpi_f08` gets the address of a detached buffer. The others pass the buffer.
            Kind::Pointer if name == "buffer_addr" && convention == Convention::Legacy => {
                "&(void *) {NULL}".into()
            }
            Kind::Text if *is_const => {
                let keeps_indent = function.name.ends_with("set_name") || name == "string";
                let skips = u8::from(!keeps_indent);
                before = format!("char *{name}_c = text_from({name}, {name}_len, {skips});\n");
                after = format!("free({name}_c);\n");
                format!("{name}_c")
            }
            Kind::Text => {
                let is_set = if function.has("flag") { "!code && *flag" } else { "!code" };
                before = format!("char {name}_c[LONGEST_TEXT];\n");
                after = format!("if ({is_set}) text_to({name}, {name}_len, {name}_c);\n");
                format!("{name}_c")
            }
            // Only the calls that spawn have lists of strings, and they are not supported.
            Kind::Texts => "NULL".into(),
            _ if base == "MPI_Status" => format!("status_of({name})"),
            Kind::Variable if base == "MPI_File" => {
                before = format!("MPI_File {name}_c = PMPI_File_f2c(*{name});\n");
                after = format!("*{name} = PMPI_File_c2f({name}_c);\n");
                format!("&{name}_c")
            }
            Kind::Variable if is_narrow => {
                before = format!("MPI_Aint {name}_c = *{name};\n");
                after = format!("*{name} = (int) {name}_c;\n");
                format!("&{name}_c")
            }
            Kind::Array if is_narrow => {
                before = format!("MPI_Aint *{name}_c = widened({name}, *count);\n");
                after = format!("free({name}_c);\n");
                format!("{name}_c")
            }
            Kind::Variable if name == "index" => {
                after = "count_from_one(index, 1);\n".into();
                name.into()
            }
            Kind::Array if name == "array_of_indices" => {
                before = "*outcount = 0;\n".into();
                after = "count_from_one(array_of_indices, *outcount);\n".into();
                name.into()
            }
            Kind::Array if name.ends_with("weights") => format!("weights_of({name})"),
            _ => name.into(),
        };
        let c_type = match kind {
            Kind::Value | Kind::Variable if is_narrow || base == "MPI_File" => "int",
            Kind::Value | Kind::Variable => base,
            _ => "void",
        };
        self.parameters.push(format!("{c_type} *{name}"));
        self.lengths.extend((*kind == Kind::Text).then(|| format!("size_t {name}_len")));
        self.arguments.push(argument);
        self.before += &before;
        self.after += &after;
    }
}
