/* Part of mpi.h: the calls on the environment and on objects. */

/* Environment */

MPIO_CALL(MPI_Init, (int *argc, char ***argv));
MPIO_CALL(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided));
MPIO_CALL(MPI_Finalize, (void));
MPIO_CALL(MPI_Abort, (MPI_Comm comm, int errorcode));
MPIO_CALL(MPI_Initialized, (int *flag));
MPIO_CALL(MPI_Finalized, (int *flag));
MPIO_CALL(MPI_Query_thread, (int *provided));
MPIO_CALL(MPI_Is_thread_main, (int *flag));
MPIO_CALL(MPI_Get_version, (int *version, int *subversion));
MPIO_CALL(MPI_Get_library_version, (char *version, int *resultlen));
MPIO_CALL(MPI_Get_processor_name, (char *name, int *resultlen));
MPIO_FUNCTION(double, MPI_Wtime, (void));
MPIO_FUNCTION(double, MPI_Wtick, (void));
MPIO_CALL(MPI_Pcontrol, (int level, ...));
MPIO_CALL(MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
MPIO_CALL(MPI_Free_mem, (void *base));
MPIO_CALL(MPI_Get_address, (const void *location, MPI_Aint *address));
MPIO_CALL(MPI_Address, (void *location, MPI_Aint *address));
MPIO_FUNCTION(MPI_Aint, MPI_Aint_add, (MPI_Aint base, MPI_Aint disp));
MPIO_FUNCTION(MPI_Aint, MPI_Aint_diff, (MPI_Aint addr1, MPI_Aint addr2));

/* Errors */

MPIO_CALL(MPI_Error_class, (int errorcode, int *errorclass));
MPIO_CALL(MPI_Error_string, (int errorcode, char *string, int *resultlen));
MPIO_CALL(MPI_Add_error_class, (int *errorclass));
MPIO_CALL(MPI_Add_error_code, (int errorclass, int *errorcode));
MPIO_CALL(MPI_Add_error_string, (int errorcode, const char *string));
MPIO_CALL(MPI_Remove_error_class, (int errorclass));
MPIO_CALL(MPI_Remove_error_code, (int errorcode));
MPIO_CALL(MPI_Remove_error_string, (int errorcode));
MPIO_CALL(MPI_Errhandler_free, (MPI_Errhandler *errhandler));

/* Info objects */

MPIO_CALL(MPI_Info_create, (MPI_Info *info));
MPIO_CALL(MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo));
MPIO_CALL(MPI_Info_create_env, (int argc, char **argv, MPI_Info *info));
MPIO_CALL(MPI_Info_free, (MPI_Info *info));
MPIO_CALL(MPI_Info_set, (MPI_Info info, const char *key, const char *value));
MPIO_CALL(MPI_Info_delete, (MPI_Info info, const char *key));
MPIO_CALL(MPI_Info_get, (MPI_Info info, const char *key, int valuelen, char *value, int *flag));
MPIO_CALL(MPI_Info_get_string, (MPI_Info info, const char *key, int *buflen, char *value,
    int *flag));
MPIO_CALL(MPI_Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag));
MPIO_CALL(MPI_Info_get_nkeys, (MPI_Info info, int *nkeys));
MPIO_CALL(MPI_Info_get_nthkey, (MPI_Info info, int n, char *key));

/* Groups */

MPIO_CALL(MPI_Group_size, (MPI_Group group, int *size));
MPIO_CALL(MPI_Group_rank, (MPI_Group group, int *rank));
MPIO_CALL(MPI_Group_compare, (MPI_Group group1, MPI_Group group2, int *result));
MPIO_CALL(MPI_Group_translate_ranks, (MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
    int ranks2[]));
MPIO_CALL(MPI_Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
MPIO_CALL(MPI_Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
MPIO_CALL(MPI_Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
MPIO_CALL(MPI_Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
MPIO_CALL(MPI_Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
MPIO_CALL(MPI_Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
MPIO_CALL(MPI_Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
MPIO_CALL(MPI_Group_free, (MPI_Group *group));

/* Communicators */

MPIO_CALL(MPI_Comm_rank, (MPI_Comm comm, int *rank));
MPIO_CALL(MPI_Comm_size, (MPI_Comm comm, int *size));
MPIO_CALL(MPI_Comm_group, (MPI_Comm comm, MPI_Group *group));
MPIO_CALL(MPI_Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int *result));
MPIO_CALL(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request));
MPIO_CALL(MPI_Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
    MPI_Request *request));
MPIO_CALL(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_split_type, (MPI_Comm comm, int split_type, int key, MPI_Info info,
    MPI_Comm *newcomm));
MPIO_CALL(MPI_Comm_free, (MPI_Comm *comm));
MPIO_CALL(MPI_Comm_disconnect, (MPI_Comm *comm));
MPIO_CALL(MPI_Comm_test_inter, (MPI_Comm comm, int *flag));
MPIO_CALL(MPI_Comm_get_parent, (MPI_Comm *parent));
MPIO_CALL(MPI_Comm_set_info, (MPI_Comm comm, MPI_Info info));
MPIO_CALL(MPI_Comm_get_info, (MPI_Comm comm, MPI_Info *info_used));
MPIO_CALL(MPI_Comm_create_errhandler, (MPI_Comm_errhandler_function *comm_errhandler_fn,
    MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Errhandler_create, (MPI_Comm_errhandler_function *comm_errhandler_fn,
    MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler));
MPIO_CALL(MPI_Errhandler_set, (MPI_Comm comm, MPI_Errhandler errhandler));
MPIO_CALL(MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Errhandler_get, (MPI_Comm comm, MPI_Errhandler *errhandler));
MPIO_CALL(MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode));

/* Attributes and names */

MPIO_CALL(MPI_Comm_create_keyval, (MPI_Comm_copy_attr_function *comm_copy_attr_fn,
    MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval, void *extra_state));
MPIO_CALL(MPI_Comm_free_keyval, (int *comm_keyval));
MPIO_CALL(MPI_Comm_set_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val));
MPIO_CALL(MPI_Comm_get_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag));
MPIO_CALL(MPI_Comm_delete_attr, (MPI_Comm comm, int comm_keyval));
MPIO_CALL(MPI_Comm_set_name, (MPI_Comm comm, const char *comm_name));
MPIO_CALL(MPI_Comm_get_name, (MPI_Comm comm, char *comm_name, int *resultlen));
MPIO_CALL(MPI_Type_create_keyval, (MPI_Type_copy_attr_function *type_copy_attr_fn,
    MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval, void *extra_state));
MPIO_CALL(MPI_Type_free_keyval, (int *type_keyval));
MPIO_CALL(MPI_Type_set_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val));
MPIO_CALL(MPI_Type_get_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val,
    int *flag));
MPIO_CALL(MPI_Type_delete_attr, (MPI_Datatype datatype, int type_keyval));
MPIO_CALL(MPI_Type_set_name, (MPI_Datatype datatype, const char *type_name));
MPIO_CALL(MPI_Type_get_name, (MPI_Datatype datatype, char *type_name, int *resultlen));
MPIO_CALL(MPI_Win_create_keyval, (MPI_Win_copy_attr_function *win_copy_attr_fn,
    MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval, void *extra_state));
MPIO_CALL(MPI_Win_free_keyval, (int *win_keyval));
MPIO_CALL(MPI_Win_set_attr, (MPI_Win win, int win_keyval, void *attribute_val));
MPIO_CALL(MPI_Win_get_attr, (MPI_Win win, int win_keyval, void *attribute_val, int *flag));
MPIO_CALL(MPI_Win_delete_attr, (MPI_Win win, int win_keyval));
MPIO_CALL(MPI_Win_set_name, (MPI_Win win, const char *win_name));
MPIO_CALL(MPI_Win_get_name, (MPI_Win win, char *win_name, int *resultlen));
MPIO_CALL(MPI_Keyval_create, (MPI_Comm_copy_attr_function *copy_fn,
    MPI_Comm_delete_attr_function *delete_fn, int *keyval, void *extra_state));
MPIO_CALL(MPI_Keyval_free, (int *keyval));
MPIO_CALL(MPI_Attr_put, (MPI_Comm comm, int keyval, void *attribute_val));
MPIO_CALL(MPI_Attr_get, (MPI_Comm comm, int keyval, void *attribute_val, int *flag));
MPIO_CALL(MPI_Attr_delete, (MPI_Comm comm, int keyval));

/* Datatypes */

MPIO_CALL(MPI_Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_contiguous_c, (MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_vector, (int count, int blocklength, int stride, MPI_Datatype oldtype,
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_vector_c, (MPI_Count count, MPI_Count blocklength, MPI_Count stride,
    MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hvector, (int count, int blocklength, MPI_Aint stride,
    MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hvector_c, (MPI_Count count, MPI_Count blocklength, MPI_Count stride,
    MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_hvector, (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_indexed, (int count, const int array_of_blocklengths[],
    const int array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_indexed_c, (MPI_Count count, const MPI_Count array_of_blocklengths[],
    const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hindexed, (int count, const int array_of_blocklengths[],
    const MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hindexed_c, (MPI_Count count, const MPI_Count array_of_blocklengths[],
    const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_hindexed, (int count, int array_of_blocklengths[],
    MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_indexed_block, (int count, int blocklength,
    const int array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_indexed_block_c, (MPI_Count count, MPI_Count blocklength,
    const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hindexed_block, (int count, int blocklength,
    const MPI_Aint array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_hindexed_block_c, (MPI_Count count, MPI_Count blocklength,
    const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_struct, (int count, const int array_of_blocklengths[],
    const MPI_Aint array_of_displacements[], const MPI_Datatype array_of_types[],
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_struct_c, (MPI_Count count, const MPI_Count array_of_blocklengths[],
    const MPI_Count array_of_displacements[], const MPI_Datatype array_of_types[],
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_struct, (int count, int array_of_blocklengths[],
    MPI_Aint array_of_displacements[], MPI_Datatype array_of_types[], MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_resized, (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_resized_c, (MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_subarray, (int ndims, const int array_of_sizes[],
    const int array_of_subsizes[], const int array_of_starts[], int order, MPI_Datatype oldtype,
    MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_subarray_c, (int ndims, const MPI_Count array_of_sizes[],
    const MPI_Count array_of_subsizes[], const MPI_Count array_of_starts[], int order,
    MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_darray, (int size, int rank, int ndims, const int array_of_gsizes[],
    const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[],
    int order, MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_darray_c, (int size, int rank, int ndims,
    const MPI_Count array_of_gsizes[], const int array_of_distribs[], const int array_of_dargs[],
    const int array_of_psizes[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_f90_real, (int p, int r, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_create_f90_integer, (int r, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_commit, (MPI_Datatype *datatype));
MPIO_CALL(MPI_Type_free, (MPI_Datatype *datatype));
MPIO_CALL(MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype));
MPIO_CALL(MPI_Type_size, (MPI_Datatype datatype, int *size));
MPIO_CALL(MPI_Type_size_c, (MPI_Datatype datatype, MPI_Count *size));
MPIO_CALL(MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count *size));
MPIO_CALL(MPI_Type_get_extent, (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent));
MPIO_CALL(MPI_Type_get_extent_c, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
MPIO_CALL(MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
MPIO_CALL(MPI_Type_get_true_extent, (MPI_Datatype datatype, MPI_Aint *true_lb,
    MPI_Aint *true_extent));
MPIO_CALL(MPI_Type_get_true_extent_c, (MPI_Datatype datatype, MPI_Count *true_lb,
    MPI_Count *true_extent));
MPIO_CALL(MPI_Type_get_true_extent_x, (MPI_Datatype datatype, MPI_Count *true_lb,
    MPI_Count *true_extent));
MPIO_CALL(MPI_Type_extent, (MPI_Datatype datatype, MPI_Aint *extent));
MPIO_CALL(MPI_Type_lb, (MPI_Datatype datatype, MPI_Aint *displacement));
MPIO_CALL(MPI_Type_ub, (MPI_Datatype datatype, MPI_Aint *displacement));
MPIO_CALL(MPI_Type_match_size, (int typeclass, int size, MPI_Datatype *datatype));
MPIO_CALL(MPI_Type_get_value_index, (MPI_Datatype value_type, MPI_Datatype index_type,
    MPI_Datatype *pair_type));
MPIO_CALL(MPI_Type_get_envelope, (MPI_Datatype datatype, int *num_integers, int *num_addresses,
    int *num_datatypes, int *combiner));
MPIO_CALL(MPI_Type_get_envelope_c, (MPI_Datatype datatype, MPI_Count *num_integers,
    MPI_Count *num_addresses, MPI_Count *num_large_counts, MPI_Count *num_datatypes,
    int *combiner));
MPIO_CALL(MPI_Type_get_contents, (MPI_Datatype datatype, int max_integers, int max_addresses,
    int max_datatypes, int array_of_integers[], MPI_Aint array_of_addresses[],
    MPI_Datatype array_of_datatypes[]));
MPIO_CALL(MPI_Type_get_contents_c, (MPI_Datatype datatype, MPI_Count max_integers,
    MPI_Count max_addresses, MPI_Count max_large_counts, MPI_Count max_datatypes,
    int array_of_integers[], MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[],
    MPI_Datatype array_of_datatypes[]));

/* Packing */

MPIO_CALL(MPI_Pack, (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf,
    int outsize, int *position, MPI_Comm comm));
MPIO_CALL(MPI_Pack_c, (const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
    MPI_Count outsize, MPI_Count *position, MPI_Comm comm));
MPIO_CALL(MPI_Unpack, (const void *inbuf, int insize, int *position, void *outbuf, int outcount,
    MPI_Datatype datatype, MPI_Comm comm));
MPIO_CALL(MPI_Unpack_c, (const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
    MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm));
MPIO_CALL(MPI_Pack_size, (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size));
MPIO_CALL(MPI_Pack_size_c, (MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm,
    MPI_Count *size));
MPIO_CALL(MPI_Pack_external, (const char *datarep, const void *inbuf, int incount,
    MPI_Datatype datatype, void *outbuf, MPI_Aint outsize, MPI_Aint *position));
MPIO_CALL(MPI_Pack_external_c, (const char *datarep, const void *inbuf, MPI_Count incount,
    MPI_Datatype datatype, void *outbuf, MPI_Count outsize, MPI_Count *position));
MPIO_CALL(MPI_Unpack_external, (const char datarep[], const void *inbuf, MPI_Aint insize,
    MPI_Aint *position, void *outbuf, int outcount, MPI_Datatype datatype));
MPIO_CALL(MPI_Unpack_external_c, (const char datarep[], const void *inbuf, MPI_Count insize,
    MPI_Count *position, void *outbuf, MPI_Count outcount, MPI_Datatype datatype));
MPIO_CALL(MPI_Pack_external_size, (const char *datarep, int incount, MPI_Datatype datatype,
    MPI_Aint *size));
MPIO_CALL(MPI_Pack_external_size_c, (const char *datarep, MPI_Count incount, MPI_Datatype datatype,
    MPI_Count *size));

/* Handle conversion */

MPIO_FUNCTION(MPI_Fint, MPI_Comm_c2f, (MPI_Comm handle));
MPIO_FUNCTION(MPI_Comm, MPI_Comm_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Comm_toint, (MPI_Comm handle));
MPIO_FUNCTION(MPI_Comm, MPI_Comm_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Group_c2f, (MPI_Group handle));
MPIO_FUNCTION(MPI_Group, MPI_Group_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Group_toint, (MPI_Group handle));
MPIO_FUNCTION(MPI_Group, MPI_Group_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Type_c2f, (MPI_Datatype handle));
MPIO_FUNCTION(MPI_Datatype, MPI_Type_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Type_toint, (MPI_Datatype handle));
MPIO_FUNCTION(MPI_Datatype, MPI_Type_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Errhandler_c2f, (MPI_Errhandler handle));
MPIO_FUNCTION(MPI_Errhandler, MPI_Errhandler_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Errhandler_toint, (MPI_Errhandler handle));
MPIO_FUNCTION(MPI_Errhandler, MPI_Errhandler_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Op_c2f, (MPI_Op handle));
MPIO_FUNCTION(MPI_Op, MPI_Op_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Op_toint, (MPI_Op handle));
MPIO_FUNCTION(MPI_Op, MPI_Op_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Info_c2f, (MPI_Info handle));
MPIO_FUNCTION(MPI_Info, MPI_Info_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Info_toint, (MPI_Info handle));
MPIO_FUNCTION(MPI_Info, MPI_Info_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Win_c2f, (MPI_Win handle));
MPIO_FUNCTION(MPI_Win, MPI_Win_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Win_toint, (MPI_Win handle));
MPIO_FUNCTION(MPI_Win, MPI_Win_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Request_c2f, (MPI_Request handle));
MPIO_FUNCTION(MPI_Request, MPI_Request_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Request_toint, (MPI_Request handle));
MPIO_FUNCTION(MPI_Request, MPI_Request_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Message_c2f, (MPI_Message handle));
MPIO_FUNCTION(MPI_Message, MPI_Message_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Message_toint, (MPI_Message handle));
MPIO_FUNCTION(MPI_Message, MPI_Message_fromint, (int number));
MPIO_FUNCTION(MPI_Fint, MPI_Session_c2f, (MPI_Session handle));
MPIO_FUNCTION(MPI_Session, MPI_Session_f2c, (MPI_Fint number));
MPIO_CALL(MPI_Session_toint, (MPI_Session handle));
MPIO_FUNCTION(MPI_Session, MPI_Session_fromint, (int number));
