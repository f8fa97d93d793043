"""The allelic chi-square test of a genome-wide association study, with a SNP in each slot.

CKKS cannot divide, so the server returns the statistic's numerator and denominator.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from _fhecast_workloads.genotypes import (
    Genotypes,
    default_genotypes,
    read_genotypes,
)
from _packing import total

import fhecast as fc
from fhecast.data import MissingError

PEOPLE, SNPS, MOST_SNPS = 84, 16384, 65536


class Study(NamedTuple):
    dosages: np.ndarray  # for each person and SNP: 0, 1 or 2
    cases: np.ndarray
    names: list[str]
    size: int
    reduced: bool
    synthetic: bool


def load(file: Path | None, size: int | None) -> Study:
    try:
        table, synthetic = read_genotypes(file) if file else default_genotypes(), False
    except MissingError:
        dosages = np.random.default_rng(0).binomial(2, 0.3, (PEOPLE, SNPS)).astype(float)
        cases = np.resize([0.0, 1.0], PEOPLE)
        table, synthetic = Genotypes(dosages, cases, list(map(str, range(SNPS)))), True
    found = len(table.names)
    size = size or found
    if size > min(found, MOST_SNPS):
        held = f", and a ciphertext holds {MOST_SNPS:,}" * (found > MOST_SNPS)
        raise fc.InputError(
            f"{file or 'The default data'} has {found:,} SNPs{held}. "
            f"Use --size {min(found, MOST_SNPS)} or less."
        )
    return Study(table.dosages[:, :size], table.cases, table.names, size, size < found, synthetic)


def by_counting(data: Study) -> tuple[np.ndarray, np.ndarray]:
    """From each SNP's 2 × 2 table of alleles, as shares of all alleles."""
    alleles = 2 * len(data.cases)
    a, b, c, d = (
        group @ counts / alleles
        for group in (data.cases, 1 - data.cases)
        for counts in (data.dosages, 2 - data.dosages)
    )
    return (a * d - b * c) ** 2, (a + b) * (c + d) * (a + c) * (b + d)


def statistics(outputs: list[np.ndarray], people: int) -> np.ndarray:
    numerator, denominator = outputs
    # Where everyone has the same allele, the denominator is noise, far below any real one.
    varies = denominator > 1 / (16 * people**2)
    return np.where(varies, 2 * people * numerator / np.where(varies, denominator, 1), 0)


def top_snp(outputs: list[np.ndarray], data: Study) -> dict[str, object]:
    values = statistics(outputs, len(data.cases))
    # SNPs that are inherited together tie, and noise must not choose among them.
    first = int(np.argmax(values > values.max() - 1e-3))
    return {"top SNP": data.names[first], "chi-square": round(float(values[first]), 2)}


@fc.kernel(
    genotypes=fc.Reals(rows=lambda data: data.dosages),
    phenotypes=fc.Reals(rows=lambda data: np.outer(data.cases, np.ones(data.size))),
    load=load,
    size=SNPS,
    exact=by_counting,
    answer=top_snp,
    tolerance=1e-7,
)
def chi_square(
    genotypes: list[fc.Encrypted], phenotypes: list[fc.Encrypted]
) -> tuple[fc.Encrypted, fc.Encrypted]:
    """The allelic chi-square test of every SNP, on encrypted genotypes and phenotypes."""
    people = len(genotypes)
    allele, case = total(genotypes) / (2 * people), total(phenotypes) / people
    products = (dosage * is_case for dosage, is_case in zip(genotypes, phenotypes, strict=True))
    excess = total(products) / (2 * people) - allele * case
    return excess**2, allele * (1 - allele) * (case * (1 - case))
