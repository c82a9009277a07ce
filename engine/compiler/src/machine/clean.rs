//! Drops the blocks that nothing reaches, such as those of a plan that was tried and rejected, and the
//! values that nothing needs. It puts the rest in an order in which definitions come before uses.

use super::{Action, Block, BlockId, Function, Op, Value};

pub fn clean(function: &mut Function) {
    let order = reverse_postorder(function);
    let mut numbers = vec![0; function.blocks.len()];
    order.iter().enumerate().for_each(|(new, &old)| numbers[old] = new as u32);
    let mut blocks: Vec<Block> =
        order.iter().map(|&old| std::mem::take(&mut function.blocks[old])).collect();
    for edge in blocks.iter_mut().flat_map(|block| block.exit.edges_mut()) {
        edge.block = BlockId(numbers[edge.block.0 as usize]);
    }
    function.blocks = blocks;
    drop_unused(function);
}

fn reverse_postorder(function: &Function) -> Vec<usize> {
    let mut is_seen = vec![false; function.blocks.len()];
    let (mut order, mut path) = (Vec::new(), vec![(0, 0)]);
    is_seen[0] = true;
    while let Some((block, followed)) = path.pop() {
        // The first edge is followed last, so that its block comes next.
        let Some(edge) = function.blocks[block].exit.edges().iter().rev().nth(followed) else {
            order.push(block);
            continue;
        };
        path.push((block, followed + 1));
        if !std::mem::replace(&mut is_seen[edge.block.0 as usize], true) {
            path.push((edge.block.0 as usize, 0));
        }
    }
    order.reverse();
    order
}

fn drop_unused(function: &mut Function) {
    let is_used = used_values(function);
    let is_used = |value: &Value| value.number().is_some_and(|number| is_used[number]);
    let kept: Vec<Vec<bool>> =
        function.blocks.iter().map(|block| block.params.iter().map(is_used).collect()).collect();
    let mut slots = vec![0; function.slots.len()];
    for block in &mut function.blocks {
        block.params.retain(is_used);
        block.insts.retain(|inst| inst.action.has_effect() || inst.results.iter().any(is_used));
        for edge in block.exit.edges_mut() {
            let mut kept = kept[edge.block.0 as usize].iter();
            edge.args.retain(|_| kept.next() == Some(&true));
        }
        for inst in block.insts.iter().filter(|inst| inst.action == Action::Op(Op::Slot)) {
            let slot = inst.args[0].immediate() as usize;
            slots[slot] = function.slots[slot];
        }
    }
    function.slots = slots;
}

fn used_values(function: &Function) -> Vec<bool> {
    #[derive(Clone, Copy)]
    enum Origin<'a> {
        Operands(&'a [Value]),
        Param(usize, usize),
    }
    let mut origins = vec![Origin::Operands(&[]); function.value_count as usize];
    let mut arrivals: Vec<Vec<&[Value]>> = vec![Vec::new(); function.blocks.len()];
    let mut pending: Vec<Value> = function.blocks[0].params.clone();
    for (at, block) in function.blocks.iter().enumerate() {
        for (position, param) in block.params.iter().filter_map(|it| it.number()).enumerate() {
            origins[param] = Origin::Param(at, position);
        }
        for inst in &block.insts {
            for result in inst.results.iter().filter_map(|it| it.number()) {
                origins[result] = Origin::Operands(&inst.args);
            }
            if inst.action.has_effect() {
                pending.extend(&inst.args);
            }
        }
        pending.extend(block.exit.operands());
        block.exit.edges().iter().for_each(|edge| arrivals[edge.block.0 as usize].push(&edge.args));
    }
    let mut is_used = vec![false; origins.len()];
    while let Some(value) = pending.pop() {
        let Some(number) = value.number().filter(|&number| !is_used[number]) else { continue };
        is_used[number] = true;
        match origins[number] {
            Origin::Operands(args) => pending.extend(args),
            Origin::Param(block, at) => pending.extend(arrivals[block].iter().map(|args| args[at])),
        }
    }
    is_used
}
