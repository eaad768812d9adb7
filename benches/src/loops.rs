//! The loops of `xtask/python/bench/loops.py`, which can bloat a file. Like the references, they do not sync.

use anyhow::{Result, bail};
use arrayio::h5::Writer;
use arrayio::{Array, ReadArray, sel};
use bench_harness::{Digest, Task};

const WALKERS: usize = 32;
const PARAMETERS: usize = 5;
const ORBITALS: usize = 200;
const LEVEL: u32 = 4;

pub fn run(task: &Task) -> Result<()> {
    let run_loop = match task.operation.as_str() {
        "h5-loop-recreate" => recreate,
        "h5-loop-append" => append,
        "h5-loop-strings" => set_strings,
        "h5-loop-emcee" => sample_like_emcee,
        "h5-loop-pyscf" => checkpoint_like_pyscf,
        "h5-loop-stacks" => stacks,
        other => bail!("{other} is no operation"),
    };
    task.time(|| run_loop(task), Digest::nothing)
}

fn create(task: &Task) -> Result<Writer> {
    Ok(Writer::options().sync(false).create(&task.output)?)
}

/// Finishes `new_file`, and opens it again for each round.
fn reopen(
    task: &Task,
    new_file: Writer,
    rounds: usize,
    change: impl Fn(&mut Writer, usize) -> arrayio::Result<()>,
) -> Result<()> {
    new_file.finish()?;
    for number in 0..task.scaled(rounds) {
        let mut file = Writer::options().sync(false).edit(&task.output)?;
        change(&mut file, number)?;
        file.finish()?;
    }
    Ok(())
}

/// Numbers below one that hardly compress, and differ for each `number`.
fn noise<const RANK: usize>(number: usize, shape: [usize; RANK]) -> arrayio::Result<Array<f64>> {
    let count: usize = shape.iter().product();
    let mixed = (number * count..(number + 1) * count).map(|index| (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let values = mixed.map(|mixed| (mixed.wrapping_mul((mixed >> 32) | 1) >> 11) as f64 / (1_u64 << 53) as f64);
    Array::from_shape_vec(shape, values.collect())
}

fn recreate(task: &Task) -> Result<()> {
    let mut file = create(task)?;
    file.dataset("data").write(vec![0.0; 10_000])?;
    reopen(task, file, 1000, |file, number| {
        file.remove("data")?;
        file.dataset("data").write(vec![number as f64; 10_000]).map(drop)
    })
}

fn append(task: &Task) -> Result<()> {
    let mut file = create(task)?;
    file.dataset("data").shape([0, 10]).unlimited(0).chunks([1000, 10]).deflate(LEVEL).create::<f64>()?;
    reopen(task, file, 2000, |file, number| file.append("data", noise(number, [1, 10])?))
}

fn set_strings(task: &Task) -> Result<()> {
    let mut file = create(task)?;
    file.dataset("data").shape([20_000]).create::<String>()?;
    reopen(task, file, 1000, |file, number| file.write_slice("data", sel![number % 20_000], format!("line {number}")))
}

fn sample_like_emcee(task: &Task) -> Result<()> {
    let steps = task.scaled(1000);
    let mut file = create(task)?;
    file.group("mcmc").create()?;
    file.dataset("mcmc/accepted").write([0.0; WALKERS])?;
    let chain = file.dataset("mcmc/chain").shape([steps, WALKERS, PARAMETERS]).chunks([128, 8, 2]);
    chain.unlimited(0).deflate(LEVEL).create::<f64>()?;
    let log_prob = file.dataset("mcmc/log_prob").shape([steps, WALKERS]).chunks([128, 8]);
    log_prob.unlimited(0).deflate(LEVEL).create::<f64>()?;
    reopen(task, file, 1000, |file, number| {
        file.write_slice("mcmc/chain", sel![number], noise(number, [WALKERS, PARAMETERS])?)?;
        file.write_slice("mcmc/log_prob", sel![number], noise(number, [WALKERS])?)?;
        let accepted = file.view("mcmc/accepted")?.into_dataset()?.read::<f64>()?;
        file.write_slice("mcmc/accepted", sel![..], Vec::from_iter(accepted.iter().map(|count| count + 1.0)))?;
        file.set_attr("mcmc", "random_state_0", "MT19937")?;
        file.set_attr("mcmc", "random_state_1", [number as u32; 624])?;
        file.set_attr("mcmc", "iteration", number as i64 + 1)
    })
}

fn checkpoint_like_pyscf(task: &Task) -> Result<()> {
    let mut file = create(task)?;
    file.group("scf").create()?;
    reopen(task, file, 100, |file, number| {
        file.remove("scf")?;
        file.group("scf").create()?;
        file.dataset("scf/e_tot").write(number as f64)?;
        file.dataset("scf/mo_energy").write(noise(number, [ORBITALS])?)?;
        file.dataset("scf/mo_occ").write(noise(number + 1, [ORBITALS])?)?;
        file.dataset("scf/mo_coeff").write(noise(number, [ORBITALS, ORBITALS])?).map(drop)
    })
}

fn stacks(task: &Task) -> Result<()> {
    let mut file = create(task)?;
    for number in 0..task.scaled(10) {
        let builder = file.dataset(format!("stack{number}")).shape([0, 512, 512]).unlimited(0);
        let stack = builder.chunks([16, 512, 512]).deflate(LEVEL).create::<u16>()?;
        for frame in 0..5_u16 {
            file.append(&stack, Array::from_shape_vec([1, 512, 512], vec![frame; 512 * 512])?)?;
        }
    }
    Ok(file.finish()?)
}
