//! Keeps the library's exports, its headers and docs/supported-mpi.md in step.

use std::{collections::BTreeSet, fs, path::Path};

use mpio_tests::{Job, Mpi, mpio, source};

type Names = BTreeSet<String>;

const INCLUDE: &str = "../mpio/libmpi/include";

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(source(path)).unwrap()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// Functions have a lowercase letter in their names, and constants do not.
fn functions<'a>(words: impl Iterator<Item = &'a str>, prefix: &str) -> Names {
    let names = words.filter_map(|word| word.strip_prefix(prefix));
    names.filter(|name| name.contains(char::is_lowercase)).map(String::from).collect()
}

fn symbols(library: &Path) -> String {
    Job::plain("nm").args(["-D", "--defined-only"]).arg(library).run().expect_success().stdout
}

fn exports() -> String {
    let installed = Job::plain(mpio()).args(["install", "--prefix", "."]).run().expect_success();
    symbols(&installed.path("lib/libmpi.so.12"))
}

/// The functions that `mpi.h` declares, without their prefix.
fn declared(prefix: &str) -> Names {
    let job = Job::plain("cc").args(["-E", "-P"]).arg(source(INCLUDE).join("mpi.h"));
    let text = job.run().expect_success().stdout;
    let declarations = text.split(';').filter(|statement| !statement.contains("typedef"));
    let heads = declarations.flat_map(|statement| statement.rsplit('(').skip(1));
    functions(heads.filter_map(|head| words(head.trim_end()).last()), prefix)
}

/// The names in the last column of a section's table. A star adds the large-count form.
fn documented(section: &str) -> Names {
    let page = read("../docs/supported-mpi.md");
    let section = page.split("\n## ").find(|text| text.starts_with(section)).unwrap();
    let cells = section.lines().filter_map(|line| line.strip_suffix('|')?.rsplit('|').next());
    let forms = |name: &str| match name.strip_suffix('*') {
        Some(name) => vec![name.into(), format!("{name}_c")],
        None => vec![name.into()],
    };
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).flat_map(forms).collect()
}

#[track_caller]
fn assert_same(a: &Names, b: &Names) {
    assert!(!a.is_empty());
    assert_eq!(a.symmetric_difference(b).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn the_header_declares_exactly_what_is_exported_under_both_names() {
    let exports = exports();
    let plain = functions(words(&exports), "MPI_");
    assert_same(&plain, &functions(words(&exports), "PMPI_"));
    assert_same(&plain, &declared("MPI_"));
    assert_same(&plain, &declared("PMPI_"));
}

#[test]
fn the_manual_lists_every_function_once() {
    let (supported, unsupported) = (documented("Supported"), documented("Not supported"));
    assert!(supported.is_disjoint(&unsupported));
    assert_same(&(&supported | &unsupported), &functions(words(&exports()), "MPI_"));
}

#[test]
fn exactly_the_listed_functions_refuse() {
    let (listed, code) = (documented("Not supported"), read("../mpio/libmpi/src/unsupported.rs"));
    let list = code.rsplit("unsupported! {").next().unwrap();
    assert!(documented("Supported").is_disjoint(&words(list).map(String::from).collect()));
    let program = Mpi::Core.compile_with("staged/unsupported.c", &["-ldl"]);
    let names = listed.iter().map(|name| format!("MPI_{name}"));
    let names: Vec<_> = names.chain(["MPIX_Isend_enqueue".into()]).collect();
    let outcome = program.job(1).args(&names).args(&names).run().expect_success();
    for name in names {
        assert_eq!(outcome.stderr.matches(&format!(" {name}: ")).count(), 1, "{name}: {outcome}");
    }
}

#[cfg(feature = "peers")]
mod beside_mpich {
    use std::path::PathBuf;

    use mpio_tests::{Host, peer};

    use super::*;

    /// Compiles and runs C code with the headers in a folder.
    fn run_with(include: &Path, code: &str) -> String {
        let script = r#"cc -w -I"$1" -iquote "$2" -xc - -o check && ./check"#;
        let job = Job::plain("sh").args(["-c", script, "sh"]).arg(include).arg(source(INCLUDE));
        job.input(code).run().expect_success().stdout
    }

    #[test]
    fn every_symbol_of_mpich_resolves() {
        let installed =
            Job::plain(mpio()).args(["install", "--prefix", "."]).run().expect_success();
        let names = |libraries: [PathBuf; 2]| -> Names {
            let text = libraries.map(|library| symbols(&library)).concat();
            let names = text.lines().filter_map(|line| line.split(' ').nth(2));
            names.filter(|name| !["_init", "_fini"].contains(name)).map(String::from).collect()
        };
        let in_prefix = |prefix: &Path| {
            names(["lib/libmpi.so.12", "lib/libmpifort.so.12"].map(|name| prefix.join(name)))
        };
        let debian = ["libmpich.so.12", "libmpichfort.so.12"]
            .map(|name| format!("/usr/lib/{}-linux-gnu/{name}", std::env::consts::ARCH).into());
        let ours = in_prefix(&installed.path(""));
        for theirs in
            [in_prefix(&Host::Mpich.prefix()), in_prefix(&peer("clients-mpich")), names(debian)]
        {
            assert!(theirs.len() > 5000);
            assert_eq!(&theirs - &ours, Names::new());
        }
    }

    #[test]
    fn constants_and_layouts_are_those_of_mpich() {
        let header = read(format!("{INCLUDE}/mpio_constants.h"));
        let defined =
            header.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
        let layouts = [
            "sizeof(MPI_Status)",
            "offsetof(MPI_Status, MPI_SOURCE)",
            "offsetof(MPI_Status, MPI_TAG)",
            "offsetof(MPI_Status, MPI_ERROR)",
        ];
        // These name a function of the library.
        let values = defined.filter(|name| !name.ends_with("DUP_FN")).chain(layouts);
        let prints: String = values
            .map(|value| format!("printf(\"{value} %lld\\n\", (long long) {value});\n"))
            .collect();
        let code = format!(
            "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{prints}}}\n"
        );
        let [ours, theirs] = [source(INCLUDE), Host::Mpich.prefix().join("include")]
            .map(|include| run_with(&include, &code).lines().map(String::from).collect());
        assert_same(&ours, &theirs);
    }

    /// C refuses a second declaration of another type.
    #[test]
    fn prototypes_are_those_of_mpich() {
        let mut code = "#include <mpi.h>\n#define MPIO_CALL(name, list) int (name) list\n\
                        #define MPIO_FUNCTION(type, name, list) type (name) list\n"
            .to_owned();
        for part in ["collectives", "files", "messages", "objects", "topologies", "unsupported"] {
            code += &format!("#include \"mpio_{part}.h\"\n");
        }
        run_with(&Host::Mpich.prefix().join("include"), &(code + "int main(void) {}\n"));
    }
}
