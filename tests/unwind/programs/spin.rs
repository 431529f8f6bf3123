// Spends its time in leaf, under inner.
#[inline(never)]
fn leaf(rounds: u64) -> u64 {
    (0..rounds).fold(1, |x: u64, i| x.wrapping_mul(1664525) ^ i)
}

#[inline(never)]
fn inner(rounds: u64) -> u64 {
    leaf(rounds).rotate_left(3)
}

fn main() {
    println!("{}", inner(std::env::args().count() as u64 * 100_000_000));
}
