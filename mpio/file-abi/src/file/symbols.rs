//! The C signatures of the file routines.

/// Exports `MPI_File_*` and `MPI_Register_datarep` for a [`Host`](crate::Host). The second argument
/// is what [`export`](crate::export) takes after `through`.
#[macro_export]
macro_rules! export_file_api {
    (@accesses $route:tt $timing:ident $last:tt
        $($name:ident: $direction:ident $coordination:ident $position:ident $(($offset:ident))?;)*
    ) => {$(
        $crate::export_file_api!(@access $route $timing $last
            $name $direction $coordination $position $($offset)?);
    )*};
    (@access $route:tt $timing:ident ($($last:ident: $type:ty)?)
        $name:ident $direction:ident $coordination:ident $position:ident $($offset:ident)?
    ) => {
        $crate::export! {
            through $route;
            fn $name<Count>(
                file: FileHandle, $($offset: i64,)? base: Address, count: Count, datatype: Handle,
                $($last: $type)?
            ) [On::new(file)] {
                let (direction, coordination) = ($direction, $coordination);
                let (position, count) = ($position$(($offset))?, count.into());
                Arguments::<H> { file, direction, coordination, position, base, count, datatype }
                    .$timing($($last)?)
            }
        }
    };
    (@ends $route:tt $($name:ident: $routine:expr;)*) => {
        $crate::export! {through $route; $(
            fn $name(file: FileHandle, _base: Address, status: Out<Status>) [On::new(file)] {
                access::end::<H>(file, $routine, status)
            }
        )*}
    };
    (@others $route:tt) => {
        $crate::export! {
            through $route;
            fn File_open(
                comm: Handle, name: Text, amode: c_int, info: Handle, out: Out<FileHandle>
            ) -> c_int {
                open::open::<H>(comm, name, amode, info, out)
            }
            fn File_close(file: Out<FileHandle>) -> c_int { open::close::<H>(file) }
            fn File_delete(name: Text, info: Handle) -> c_int { open::delete::<H>(name, info) }

            fn File_set_size(file: FileHandle, size: i64) [On::new(file)] {
                control::set::<H>(file, |file| file.set_size(size))
            }
            fn File_preallocate(file: FileHandle, size: i64) [On::new(file)] {
                control::set::<H>(file, |file| file.preallocate(size))
            }
            fn File_get_size(file: FileHandle, out: Out<i64>) [On::new(file)] {
                control::get::<H, _, _>(file, out, File::size)
            }
            fn File_sync(file: FileHandle) [On::new(file)] { control::set::<H>(file, File::sync) }
            fn File_set_atomicity(file: FileHandle, flag: c_int) [On::new(file)] {
                control::set::<H>(file, |file| file.set_atomic(flag != 0))
            }
            fn File_get_atomicity(file: FileHandle, out: Out<c_int>) [On::new(file)] {
                control::get::<H, _, _>(file, out, |file| Ok(file.is_atomic()))
            }
            fn File_get_amode(file: FileHandle, out: Out<c_int>) [On::new(file)] {
                control::get_amode::<H>(file, out)
            }
            fn File_get_group(file: FileHandle, out: Out<Handle>) [On::new(file)] {
                control::get_group::<H>(file, out)
            }
            fn File_set_info(file: FileHandle, info: Handle) [On::new(file)] {
                control::set_info::<H>(file, info)
            }
            fn File_get_info(file: FileHandle, out: Out<Handle>) [On::new(file)] {
                control::get_info::<H>(file, out)
            }

            fn File_set_view(
                file: FileHandle, displacement: i64, etype: Handle, filetype: Handle,
                datarep: Text, info: Handle
            ) [On::new(file)] {
                control::set_view::<H>(file, displacement, [etype, filetype], datarep, info)
            }
            fn File_get_view(
                file: FileHandle, displacement: Out<i64>, etype: Out<Handle>,
                filetype: Out<Handle>, datarep: Out<c_char> [datarep::MAX_NAME]
            ) [On::new(file)] {
                control::get_view::<H>(file, displacement, [etype, filetype], datarep)
            }
            fn File_get_type_extent(file: FileHandle, of: Handle, out: Out<i64>) [On::new(file)] {
                control::get_type_extent::<H>(file, of, out)
            }
            fn File_get_type_extent_c(file: FileHandle, of: Handle, out: Out<i64>) [On::new(file)] {
                control::get_type_extent::<H>(file, of, out)
            }
            fn Register_datarep<Count>(
                name: Text, read: Conversion<Handle, Count>, write: Conversion<Handle, Count>,
                extent: Extent<Handle>, state: Address
            ) [On::null()] {
                datarep::register::<H, Count>(name, [read, write], extent, state)
            }

            fn File_seek(file: FileHandle, offset: i64, whence: c_int) [On::new(file)] {
                control::seek::<H>(file, offset, whence)
            }
            fn File_seek_shared(file: FileHandle, offset: i64, whence: c_int) [On::new(file)] {
                control::seek_shared::<H>(file, offset, whence)
            }
            fn File_get_position(file: FileHandle, out: Out<i64>) [On::new(file)] {
                control::get::<H, _, _>(file, out, File::position)
            }
            fn File_get_position_shared(file: FileHandle, out: Out<i64>) [On::new(file)] {
                control::get::<H, _, _>(file, out, File::shared_position)
            }
            fn File_get_byte_offset(file: FileHandle, offset: i64, out: Out<i64>) [On::new(file)] {
                control::get::<H, _, _>(file, out, |file| file.byte_offset(offset))
            }

            fn File_create_errhandler(
                function: Option<HandlerFunction>, out: Out<Handle>
            ) [On::null()] {
                handler::create::<H>(function, out)
            }
            // These serve the host's files too, which is why their argument has another name.
            fn File_set_errhandler(any: FileHandle, handler: Handle) [On::new(any)] {
                handler::set::<H>(any, handler)
            }
            fn File_get_errhandler(any: FileHandle, out: Out<Handle>) [On::new(any)] {
                handler::get::<H>(any, out)
            }
            fn File_call_errhandler(any: FileHandle, code: c_int) -> c_int {
                handler::call::<H>(any, code)
            }
            fn File_c2f(any: FileHandle) -> c_int { any.to_integer::<H>() }
            fn File_toint(any: FileHandle) -> c_int { any.to_integer::<H>() }
            fn File_f2c(index: c_int) -> FileHandle { FileHandle::from_integer::<H>(index) }
            fn File_fromint(index: c_int) -> FileHandle { FileHandle::from_integer::<H>(index) }
        }
    };
    ($host:ty) => {
        $crate::export_file_api!($host, []);
    };
    ($host:ty, $route:tt) => {
        const _: () = {
            use ::std::ffi::{c_char, c_int};
            use $crate::{
                FileHandle, HandlerFunction, Out, Text,
                file::{
                    access::{self, Address, Arguments, Coordination::*, Direction::*, Position::*},
                    control::{self, File},
                    datarep::{self, Conversion, Extent},
                    handler, open,
                },
            };

            type H = $host;
            type Handle = <H as $crate::Host>::Handle;
            type Status = <H as $crate::Host>::Status;
            type On = $crate::OnFile<H>;

            $crate::export_file_api!(@others $route);
            $crate::export_file_api!(@accesses $route blocking(status: Out<Status>)
                File_read: Read Independent Individual;
                File_read_at: Read Independent At(offset);
                File_read_shared: Read Independent Shared;
                File_read_all: Read Collective Individual;
                File_read_at_all: Read Collective At(offset);
                File_read_ordered: Read Collective Shared;
                File_write: Write Independent Individual;
                File_write_at: Write Independent At(offset);
                File_write_shared: Write Independent Shared;
                File_write_all: Write Collective Individual;
                File_write_at_all: Write Collective At(offset);
                File_write_ordered: Write Collective Shared;
            );
            $crate::export_file_api!(@accesses $route nonblocking(request: Out<Handle>)
                File_iread: Read Independent Individual;
                File_iread_at: Read Independent At(offset);
                File_iread_shared: Read Independent Shared;
                File_iread_all: Read Collective Individual;
                File_iread_at_all: Read Collective At(offset);
                File_iwrite: Write Independent Individual;
                File_iwrite_at: Write Independent At(offset);
                File_iwrite_shared: Write Independent Shared;
                File_iwrite_all: Write Collective Individual;
                File_iwrite_at_all: Write Collective At(offset);
            );
            $crate::export_file_api!(@accesses $route begin()
                File_read_all_begin: Read Collective Individual;
                File_read_at_all_begin: Read Collective At(offset);
                File_read_ordered_begin: Read Collective Shared;
                File_write_all_begin: Write Collective Individual;
                File_write_at_all_begin: Write Collective At(offset);
                File_write_ordered_begin: Write Collective Shared;
            );
            $crate::export_file_api!(@ends $route
                File_read_all_end: (Read, Individual);
                File_read_at_all_end: (Read, At(0));
                File_read_ordered_end: (Read, Shared);
                File_write_all_end: (Write, Individual);
                File_write_at_all_end: (Write, At(0));
                File_write_ordered_end: (Write, Shared);
            );
        };
    };
}
