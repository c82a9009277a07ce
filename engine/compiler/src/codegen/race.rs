//! Finds the fastest of a kernel's versions by timing them on the run's own work.
//!
//! An estimate can't know how far a loop's iterations part ways, or how well its branches are predicted. All
//! versions give the same bits, so the leader and one challenger at a time simply take turns.

use std::collections::VecDeque;

/// In nanoseconds. A lap ends when both sides have run for this long.
const LAP: f64 = 100_000.0;
/// After so many laps, a side has won if it was so many times as fast in each.
const CLEAR_WINS: [(usize, f64); 2] = [(2, 1.4), (4, 1.08)];
const MOST_LAPS: usize = 9;
/// The side that was expected to win keeps that benefit of the doubt.
const DOUBT: f64 = 1.04;

pub struct Race<T> {
    leader: T,
    /// The first is the challenger. Each has whether it's expected to win.
    waiting: VecDeque<(T, bool)>,
    heat: Heat,
}

#[derive(Default)]
struct Heat {
    turns: u32,
    /// The time and the work in this lap, of the leader and of the challenger.
    lap: [(f64, f64); 2],
    /// For each lap, how many times as fast the challenger was.
    gains: Vec<f64>,
}

impl<T: Copy + PartialEq> Race<T> {
    pub fn new(leader: T) -> Race<T> {
        Race { leader, waiting: VecDeque::new(), heat: Heat::default() }
    }

    pub fn leader(&self) -> T {
        self.leader
    }

    pub fn is_open(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn enter(&mut self, challenger: T, is_favourite: bool) {
        self.waiting.push_back((challenger, is_favourite));
    }

    /// Whose turn it is. They go by the Thue–Morse sequence, so that neither side gains from a trend or a
    /// period in the work.
    pub fn turn(&mut self) -> T {
        let is_challenged = self.heat.turns.count_ones().is_multiple_of(2);
        self.heat.turns = self.heat.turns.wrapping_add(1);
        self.waiting.front().filter(|_| is_challenged).map_or(self.leader, |it| it.0)
    }

    pub fn record(&mut self, runner: T, time: f64, work: f64) {
        let Some(&(challenger, _)) = self.waiting.front() else { return };
        let Some(side) = [self.leader, challenger].iter().position(|&it| it == runner) else {
            return;
        };
        let Heat { lap, gains, .. } = &mut self.heat;
        lap[side] = (lap[side].0 + time, lap[side].1 + work);
        if lap.iter().any(|&(time, work)| time < LAP || work <= 0.0) {
            return;
        }
        let [leader, challenger] = std::mem::take(lap).map(|(time, work)| time / work);
        gains.push(leader / challenger);
        let is_clear = |&(laps, factor): &(usize, f64)| {
            gains.len() >= laps
                && (gains.iter().all(|&it| it > factor) || gains.iter().all(|it| it * factor < 1.0))
        };
        if gains.len() == MOST_LAPS || CLEAR_WINS.iter().any(is_clear) {
            self.decide();
        }
    }

    /// Ends every heat, on what is known so far.
    pub fn close(&mut self) {
        while self.is_open() {
            self.decide();
        }
    }

    fn decide(&mut self) {
        let Some((challenger, is_favourite)) = self.waiting.pop_front() else { return };
        let mut gains = std::mem::take(&mut self.heat).gains;
        gains.sort_by(f64::total_cmp);
        let median = gains.get(gains.len() / 2).copied().unwrap_or(1.0);
        if median > if is_favourite { 1.0 / DOUBT } else { DOUBT } {
            self.leader = challenger;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the number of calls, where a call's time is its runner's pace times `load`.
    fn run(paces: &[f64], load: impl Fn(usize) -> f64) -> (usize, usize) {
        let mut race = Race::new(0);
        (1..paces.len()).for_each(|runner| race.enter(runner, runner == 1));
        let mut calls = 0;
        while race.is_open() {
            let runner = race.turn();
            race.record(runner, 1e6 * paces[runner] * load(calls), 1.0);
            calls += 1;
        }
        (race.leader(), calls)
    }

    #[test]
    fn the_fastest_wins_and_a_clear_loser_runs_twice() {
        assert_eq!(run(&[4.0, 1.0], |_| 1.0), (1, 4));
        assert_eq!(run(&[2.0, 5.0, 1.0, 3.0], |_| 1.0), (2, 12));
    }

    #[test]
    fn a_tie_goes_to_the_favourite() {
        assert_eq!(run(&[1.0, 1.0, 1.0], |_| 1.0).0, 1);
        let mut untried = Race::new(0);
        untried.enter(1, true);
        untried.enter(2, false);
        untried.close();
        assert_eq!(untried.leader(), 1);
    }

    #[test]
    fn uneven_work_and_a_stall_mislead_nobody() {
        let loads: [&dyn Fn(usize) -> f64; 3] =
            [&|call| 1.2f64.powi(call as i32), &|call| [1.0, 1.15][call % 2], &|call| {
                if call == 1 { 50.0 } else { 1.0 }
            }];
        for load in loads {
            assert_eq!((run(&[1.0, 1.3], load).0, run(&[1.3, 1.0], load).0), (0, 1));
        }
    }
}
