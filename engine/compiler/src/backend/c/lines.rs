//! Reads an object's line table, in which `#line` has made each line's number that of a site, plus one.

use std::error::Error;

use gimli::{Dwarf, EndianSlice, NativeEndian};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::backend::Stretch;

/// The object has been loaded so that the function `f0` is at `first_function`.
pub fn stretches(bytes: &[u8], first_function: usize) -> Result<Vec<Stretch>, Box<dyn Error>> {
    let file = object::File::parse(bytes)?;
    let symbol = file.dynamic_symbols().find(|it| it.name() == Ok("f0")).ok_or("it has no `f0`")?;
    let base = first_function - symbol.address() as usize;
    let dwarf = Dwarf::load(|section| {
        let data = file.section_by_name(section.name()).map(|it| it.data()).transpose();
        data.map(|data| EndianSlice::new(data.unwrap_or_default(), NativeEndian))
    })?;
    let header = dwarf.units().next()?.ok_or("it has no debugging information")?;
    let mut rows = dwarf.unit(header)?.line_program.ok_or("it has no line table")?.rows();
    let (mut stretches, mut open, mut site) = (Vec::new(), None, 0);
    while let Some((_, row)) = rows.next_row()? {
        let address = base + row.address() as usize;
        let ended = open.filter(|&start| start < address);
        stretches.extend(ended.map(|start| Stretch { addresses: start..address, site }));
        // An instruction that serves several lines has none, and goes with the one before.
        site = row.line().map_or(site, |line| line.get() as u32 - 1);
        open = (!row.end_sequence()).then_some(address);
    }
    Ok(stretches)
}
