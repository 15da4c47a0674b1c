//! Writes the source of the modules `mpi` and `mpi_f08`.
//!
//! They hold interfaces to the library's procedures, so a program links no object file of theirs.

use crate::{
    constants::{Constant, HANDLES},
    prototype::{Function, Kind, Parameter},
};

pub fn source(constants: &[Constant], functions: &[Function]) -> String {
    let each_handle = |text: &str| HANDLES.map(|handle| text.replace('@', handle)).concat();
    let typed = |constant: &Constant| match (constant.handle_type(), constant) {
        (Some(handle), Constant { name, value, .. }) => {
            format!("  type({handle}), parameter :: {name} = {handle}({value})\n")
        }
        _ => constant.as_integer(),
    };
    // MPI 3 removed some functions of MPI 1, and programs call those with integers of either kind.
    let current = functions.iter().filter(|function| !function.is_from_mpi_1());
    let plain = current.clone().filter(|function| function.plain_name().is_none());
    let parts = [
        ("@TYPES@\n", each_handle(include_str!("../f90/handle_type.inc"))),
        ("@OPERATORS@\n", each_handle(include_str!("../f90/handle_operators.inc"))),
        ("@VARIABLES@\n", include_str!("../f90/variables.inc").into()),
        ("@CONSTANTS@\n", constants.iter().map(Constant::as_integer).collect()),
        ("@INTERFACES@\n", plain.map(legacy_interface).collect()),
        ("@F08_CONSTANTS@\n", constants.iter().map(typed).collect()),
        ("@F08_INTERFACES@\n", current.map(|it| f08_interface(it, functions)).collect()),
    ];
    let template = include_str!("../f90/modules.f90.in").to_owned();
    parts.iter().fold(template, |text, (mark, part)| text.replace(mark, part))
}

/// It is not generic, so that an array element such as `statuses(1, i)` can stand for an array.
fn legacy_interface(function: &Function) -> String {
    let name = format!("MPI_{}", function.name);
    let (own, profiled) = procedures(function, &name, &format!("{name}_fts"), false);
    format!("  interface\n{own}  end interface\n{profiled}")
}

/// A large-count form joins the generic name of the plain one, if its arguments tell them apart.
fn f08_interface(function: &Function, all: &[Function]) -> String {
    let types =
        |function: &Function| Vec::from_iter(function.dummies().map(|it| type_of(it, true)));
    let plain = all.iter().find(|other| Some(other.name.as_str()) == function.plain_name());
    let generic = match plain {
        Some(_) if function.dummies().any(|it| it.kind == Kind::Callback) => &function.name,
        Some(plain) if types(plain) == types(function) => return String::new(),
        Some(plain) => &plain.name,
        None => &function.name,
    };
    let name =
        format!("MPI_{}_f08{}", function.name, if function.has_choice() { "ts" } else { "" });
    let (own, profiled) = procedures(function, &name, &name, true);
    format!(
        "  interface MPI_{generic}\n{own}  end interface\n{profiled}  \
         interface PMPI_{generic}\n    procedure P{name}\n  end interface\n"
    )
}

/// The interface body of a procedure, and the declaration of its twin for profilers. `label` is its
/// name in C if it is `bind(C)`.
fn procedures(function: &Function, name: &str, label: &str, is_f08: bool) -> (String, String) {
    let mut names: Vec<_> = function.dummies().map(|parameter| parameter.name.as_str()).collect();
    let mut body: String = function.dummies().map(|it| declaration(function, it, is_f08)).collect();
    if function.has_ierror() {
        names.push("ierror");
        body += &format!("      integer{} :: ierror\n", if is_f08 { ", optional" } else { "" });
    }
    let unit = if function.result.is_some() { "function" } else { "subroutine" };
    if let Some(result) = &function.result {
        let result = if result == "double" { "real(8)" } else { "integer(8)" };
        body += &format!("      {result} :: {name}\n");
    }
    let binding = |before: &str, prefix: &str| match function.keeps_buffer() {
        true => format!("{before}bind(C, name=\"{prefix}{label}\")"),
        false => String::new(),
    };
    let list: Vec<_> = names.chunks(4).map(|names| names.join(", ")).collect();
    let (list, suffix) = (list.join(", &\n        "), binding(" &\n        ", ""));
    (
        format!(
            "    {unit} {name}( &\n        {list}){suffix}\n      import\n{body}    end {unit}\n"
        ),
        format!("  procedure({name}){} :: &\n    P{name}\n", binding(", ", "P")),
    )
}

fn declaration(function: &Function, parameter: &Parameter, is_f08: bool) -> String {
    let Parameter { name, base, is_const, kind } = parameter;
    let is_choice = matches!(kind, Kind::Buffer | Kind::Location);
    let is_described = is_choice && (is_f08 || function.keeps_buffer());
    // In `use mpi` an address may be an integer or a `type(c_ptr)`.
    if (is_choice && !is_described) || (*kind == Kind::Pointer && !is_f08) {
        return format!(
            "      !GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\n      type(*) :: {name}(*)\n"
        );
    }
    let is_status = base == "MPI_Status" && !is_f08;
    let shape = match kind {
        _ if is_described => "(..)",
        Kind::Array if is_status => "(5, *)",
        _ if is_status || base == "MPI_Fint" => "(5)",
        _ if name == "ranges" => "(3, *)",
        _ if name == "argvs" => "(1, *)",
        Kind::Array | Kind::Texts => "(*)",
        _ => "",
    };
    let is_input = *is_const || *kind == Kind::Value || name == "ranges";
    // Without an intent, the compiler does not assume that the variable at an address is unchanged.
    let intent = if is_input && *kind != Kind::Location { ", intent(in)" } else { "" };
    let timing = if is_choice && function.keeps_buffer() { ", asynchronous" } else { "" };
    format!("      {}{intent}{timing} :: {name}{shape}\n", type_of(parameter, is_f08))
}

fn type_of(parameter: &Parameter, is_f08: bool) -> String {
    let base = parameter.base.as_str();
    let is_derived = HANDLES.iter().chain(&["Status"]).any(|name| base == format!("MPI_{name}"));
    match (parameter.kind, base) {
        (Kind::Buffer | Kind::Location, _) => "type(*)".into(),
        (Kind::Pointer, _) => "type(c_ptr)".into(),
        (Kind::Text | Kind::Texts, _) => "character(len=*)".into(),
        (Kind::Callback, _) if is_f08 => format!("procedure({base})"),
        (Kind::Callback, _) => "external".into(),
        (_, "MPI_Aint" | "MPI_Count" | "MPI_Offset") => "integer(8)".into(),
        (_, "MPI_F08_status") => "type(MPI_Status)".into(),
        _ if is_derived && is_f08 => format!("type({base})"),
        _ if parameter.is_logical() => "logical".into(),
        _ => "integer".into(),
    }
}
