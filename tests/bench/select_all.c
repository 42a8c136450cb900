/* select_all DATABASE: steps through SELECT * on every table, and prints the number of rows. It is
 * the least that reading a database through libsqlite3 can cost. */
#include <stdio.h>

#ifdef HAVE_SQLITE
#include <sqlite3.h>

static long count_rows(sqlite3 *db, const unsigned char *table)
{
    char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
    sqlite3_stmt *rows;
    long count = 0;

    sqlite3_prepare_v2(db, sql, -1, &rows, NULL);
    while (sqlite3_step(rows) == SQLITE_ROW)
        count++;
    sqlite3_finalize(rows);
    sqlite3_free(sql);
    return count;
}

int main(int argc, char **argv)
{
    sqlite3 *db;
    sqlite3_stmt *tables;
    long count = 0;

    if (argc != 2 ||
        sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_prepare_v2(db, "SELECT name FROM sqlite_master WHERE type = 'table'", -1, &tables,
                           NULL)) {
        fputs("usage: select_all DATABASE\n", stderr);
        return 2;
    }
    while (sqlite3_step(tables) == SQLITE_ROW)
        count += count_rows(db, sqlite3_column_text(tables, 0));
    sqlite3_finalize(tables);
    sqlite3_close(db);
    printf("%ld\n", count);
    return 0;
}
#else
int main(void)
{
    fputs("select_all: built without SQLite\n", stderr);
    return 2;
}
#endif
