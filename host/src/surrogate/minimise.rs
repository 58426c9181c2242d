//! Bounded L-BFGS.

use std::cell::RefCell;

use basin::{BoxBounds, ConstraintDescription, ConstraintSet, Constraints, CostFunction, Gradient};
use basin::{Executor, FirstOrderState, Lbfgsb};

/// When a descent ends.
#[derive(Clone, Copy)]
pub struct Patience {
    /// The most evaluations.
    pub evaluations: usize,
    /// It ends sooner once a few evaluations in a row gain less than this between them.
    pub gain: f64,
}

/// The best point of a descent.
pub struct Minimum {
    pub point: Vec<f64>,
    /// The lowest value so far, after each evaluation. It is infinite until one succeeds.
    pub history: Vec<f64>,
}

impl Minimum {
    pub fn value(&self) -> f64 {
        self.history.last().copied().unwrap_or(f64::INFINITY)
    }
}

/// Descends from `start` within `bounds`. `function` gives a value and gradient where it has them.
pub fn minimise(
    function: impl FnMut(&[f64]) -> Option<(f64, Vec<f64>)>,
    start: &[f64],
    bounds: &[[f64; 2]],
    patience: Patience,
) -> Minimum {
    let [low, high] = [0, 1].map(|end| bounds.iter().map(|bound| bound[end]).collect());
    let start: Vec<_> = start.iter().zip(bounds).map(|(x, &[low, high])| x.clamp(low, high)).collect();
    let best = RefCell::new(Minimum { point: start.clone(), history: Vec::new() });
    let problem = Problem { function: RefCell::new(function), best: &best, low, high, patience };
    // However the solver ends, the best point that it tried is the answer.
    let _ = Executor::new(problem, Lbfgsb::new().with_m_capacity(20), FirstOrderState::new(start))
        .max_iter(patience.evaluations as u64)
        .run();
    best.into_inner()
}

struct Problem<'a, F> {
    function: RefCell<F>,
    best: &'a RefCell<Minimum>,
    low: Vec<f64>,
    high: Vec<f64>,
    patience: Patience,
}

/// Patience ran out.
struct Ended;

impl<F> Constraints for Problem<'_, F> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(&self.low), Some(&self.high)))
    }
}

impl<F: FnMut(&[f64]) -> Option<(f64, Vec<f64>)>> CostFunction for Problem<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Ended;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Ended> {
        Ok(self.cost_and_gradient(point)?.0)
    }
}

impl<F: FnMut(&[f64]) -> Option<(f64, Vec<f64>)>> Gradient for Problem<'_, F> {
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, Ended> {
        Ok(self.cost_and_gradient(point)?.1)
    }

    fn cost_and_gradient(&self, point: &Vec<f64>) -> Result<(f64, Vec<f64>), Ended> {
        const WINDOW: usize = 6;
        let mut best = self.best.borrow_mut();
        let (lowest, count) = (best.value(), best.history.len());
        let stalled = count > WINDOW + 2 && best.history[count - 1 - WINDOW] - lowest < self.patience.gain;
        if stalled || count >= self.patience.evaluations {
            return Err(Ended);
        }
        // Where there is no value, a high one sends the line search back.
        let (value, gradient) = match self.function.borrow_mut()(point) {
            Some(result) => result,
            None if lowest.is_finite() => (lowest + 1e3, vec![0.0; point.len()]),
            None => return Err(Ended),
        };
        if value < lowest {
            best.point.clone_from(point);
        }
        best.history.push(lowest.min(value));
        Ok((value, gradient))
    }
}
