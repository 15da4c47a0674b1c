// Random hints, none of which may change what is read or written.
#include "model.h"

// Tiny buffers make many rounds; this bounds them.
enum { MOST_ROUNDS = 200 };

struct offer {
    MPI_Info info;
    Dice *dice;
};

static void offer(struct offer to, const char *key, const char *value)
{
    if (one_in(to.dice, 2))
        return;
    tell("  hint %s=%s\n", key, value);
    CHECK_OK(MPI_Info_set(to.info, key, value));
}

static void offer_number(struct offer to, const char *key, long value)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", value);
    offer(to, key, text);
}

static void offer_size(struct offer to, const char *key, const Case *c)
{
    offer_number(to, key, c->limit / MOST_ROUNDS + magnitude(to.dice, c->limit));
}

static void offer_switch(struct offer to, const char *key)
{
    static const char *const words[] = {"enable", "enable", "disable", "automatic"};
    offer(to, key, PICK(to.dice, words));
}

static void offer_open_hints(struct offer to, const Case *c)
{
    static const char *const lists[] = {"*:1", "*:2", "*:*"};
    offer_number(to, "cb_nodes", between(to.dice, 1, c->ranks + 1));
    offer(to, "cb_config_list", PICK(to.dice, lists));
    offer_number(to, "mpio_ranks_per_node", between(to.dice, 1, MIN(c->ranks, 4)));
    offer_size(to, "striping_unit", c);
    offer_number(to, "striping_factor", between(to.dice, 1, 5));
    offer_number(to, "romio_lustre_co_ratio", between(to.dice, 1, 3));
    offer_number(to, "mpio_uring_depth", magnitude(to.dice, 64));
}

MPI_Info random_hints(Case *c, bool at_open)
{
    static const char *const domains[] = {"even", "aligned", "cyclic"};
    if (one_in(&c->common, at_open ? 5 : 2))
        return MPI_INFO_NULL;
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    struct offer all = {info, &c->common}, mine = {info, &c->own};
    if (at_open)
        offer_open_hints(all, c);
    offer_size(all, "cb_buffer_size", c);
    offer_switch(all, "romio_cb_read");
    offer_switch(all, "romio_cb_write");
    offer_switch(all, "romio_ds_write");
    offer(all, "mpio_file_domains", PICK(all.dice, domains));
    offer(all, "romio_no_indep_rw", one_in(all.dice, 2) ? "true" : "false");
    offer_number(all, "romio_min_fdomain_size", magnitude(all.dice, c->limit) - 1);
    long held = one_in(all.dice, 2) ? 0 : 4096 + magnitude(all.dice, 4 * c->limit);
    offer_number(all, "mpio_write_behind", held);
    if (at_open)
        offer_number(all, "mpio_read_ahead", 8192 + magnitude(all.dice, 4 * c->limit));
    offer_switch(mine, "romio_ds_read");
    offer_switch(mine, "mpio_mapping");
    offer_switch(mine, "mpio_writeback");
    offer_size(mine, "ind_rd_buffer_size", c);
    offer_size(mine, "ind_wr_buffer_size", c);
    return info;
}
