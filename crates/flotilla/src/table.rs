//! Columns of text for people.

use std::io::Write;

pub fn print_table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    // Names are users' text, and must not steer the terminal.
    let plain = |cell: String| cell.replace(char::is_control, " ");
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows.map(|row| row.map(plain))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line =
        |row: &[String; N]| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>();
    // A reader such as `head` may stop early.
    let _ = rows.iter().try_for_each(|row| writeln!(std::io::stdout(), "{}", line(row).trim_end()));
}
