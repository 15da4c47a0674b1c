//! Reads the constants of `mpi.h`, and declares them in Fortran.

/// The types of handles, without their prefix.
pub const HANDLES: [&str; 11] = [
    "Comm",
    "Datatype",
    "Errhandler",
    "File",
    "Group",
    "Info",
    "Message",
    "Op",
    "Request",
    "Session",
    "Win",
];

const ONLY_IN_FORTRAN: [(&str, i32); 8] = [
    ("MPI_ADDRESS_KIND", 8),
    ("MPI_COUNT_KIND", 8),
    ("MPI_INTEGER_KIND", 4),
    ("MPI_OFFSET_KIND", 8),
    ("MPI_STATUS_SIZE", 5),
    ("MPI_SOURCE", 3),
    ("MPI_TAG", 4),
    ("MPI_ERROR", 5),
];

#[derive(Clone)]
pub struct Constant {
    pub name: String,
    /// The C type, such as `MPI_Comm`, unless it is `int`.
    pub c_type: Option<String>,
    pub value: i32,
}

impl Constant {
    /// The derived type that it has in `mpi_f08`.
    pub fn handle_type(&self) -> Option<&str> {
        self.c_type.as_deref().filter(|c_type| *c_type != "MPI_Offset")
    }

    /// Its declaration as an integer, which is valid in fixed and in free form.
    pub fn as_integer(&self) -> String {
        let kind = if self.c_type.as_deref() == Some("MPI_Offset") { "(KIND=8)" } else { "" };
        format!("      INTEGER{kind} {0}\n      PARAMETER ({0}={1})\n", self.name, self.value)
    }
}

/// Leaves out the constants that are pointers, which Fortran has as variables.
pub fn parse(header: &str) -> Vec<Constant> {
    let own =
        ONLY_IN_FORTRAN.map(|(name, value)| Constant { name: name.into(), c_type: None, value });
    let mut constants = Vec::from(own);
    for (name, text) in
        header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '))
    {
        if text.contains('*') || name.starts_with("MPIO_") {
            continue;
        }
        if let Some(original) = constants.iter().find(|constant| constant.name == text) {
            constants.push(Constant { name: name.into(), ..original.clone() });
            continue;
        }
        let mut words = text.rsplit(['(', ')', ' ']).filter(|word| !word.is_empty());
        let (number, c_type) = (words.next().unwrap(), words.next().map(String::from));
        let value = match number.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).unwrap() as i32,
            None => number.parse().unwrap(),
        };
        let value = match value >> 24 {
            // As in MPICH, the key of a predefined attribute is one more than in C.
            0x64 | 0x66 => value + 1,
            // A string has no terminator.
            _ if name.starts_with("MPI_MAX_") => value - 1,
            _ => value,
        };
        constants.push(Constant { name: name.into(), c_type, value });
    }
    constants
}

/// The text of `mpif.h`.
pub fn include_file(constants: &[Constant]) -> String {
    let integers: String = constants.iter().map(Constant::as_integer).collect();
    include_str!("../f90/mpif.h.in")
        .replace("@CONSTANTS@\n", &integers)
        .replace("@VARIABLES@\n", include_str!("../f90/variables.inc"))
}
