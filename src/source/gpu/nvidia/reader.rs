//! Readings from `nvidia-smi`, on a host or on one of its compute nodes.

use super::parse;
use crate::source::{Error, Gaps, GpuReader, Partial, Result, gpu::Place};
use crate::{
    model::{Process, Telemetry, Text},
    transport::Output,
};
use async_trait::async_trait;
use foldhash::HashMap;

/// A call takes seconds on a machine with many cards and no persistence mode.
const SECONDS: u64 = 45;
const CSV: &str = "--format=csv,noheader,nounits";
/// How many indices are tried one by one when a lost card spoils the answer for all.
const MAX_CARDS: u32 = 16;

pub struct NvidiaSmi {
    place: Place,
    /// Less those that this driver refused.
    fields: Vec<&'static str>,
    /// Once a card is lost: the `-i` option that names the others, and an entry for each lost one.
    degraded: Option<(String, Vec<Telemetry>)>,
    /// What does not change, by UUID.
    fixed: HashMap<Text, parse::Fixed>,
    /// Why some of that is unknown.
    fixed_doubt: Option<String>,
    /// Names and owners, by pid.
    known: HashMap<u32, Process>,
    had_cards: bool,
}

impl NvidiaSmi {
    pub fn new(place: Place) -> Self {
        Self {
            had_cards: place.is_node(),
            place,
            fields: parse::FIELDS.into(),
            degraded: None,
            fixed: HashMap::default(),
            fixed_doubt: None,
            known: HashMap::default(),
        }
    }

    async fn run<const N: usize>(&mut self, scripts: [&str; N]) -> Result<[Output; N]> {
        let result = self.place.run_all(scripts, SECONDS).await;
        result.map_err(|error| Error::unanswered("nvidia-smi", error))
    }

    fn card_query(&self, only: &str) -> String {
        format!(
            "nvidia-smi {only} --query-gpu={} {CSV}",
            self.fields.join(",")
        )
    }

    fn selection(&self) -> String {
        self.degraded
            .as_ref()
            .map(|(only, _)| only.clone())
            .unwrap_or_default()
    }

    /// The cards, and the output of the query for their processes.
    async fn query(&mut self) -> Result<(Partial<Vec<Telemetry>>, Output)> {
        for _ in 0..parse::FIELDS.len() {
            let only = self.selection();
            // A process's name could hold a line of its own, so names are asked for apart.
            let [output, processes] = self
                .run([
                    &self.card_query(&only),
                    &format!(
                        "nvidia-smi {only} --query-compute-apps=gpu_uuid,pid,used_memory {CSV}"
                    ),
                ])
                .await?;
            let text = output.text();
            let mut cards = parse::cards(&text, &self.fields);
            if let Some(place) = self
                .fields
                .iter()
                .position(|field| text.contains(&format!("Field \"{field}\" is not a valid")))
            {
                self.fields.remove(place);
            } else if !cards.is_empty()
                && (output.status == 0 || !parse::lost(&text).is_empty() || has_fault(&cards))
            {
                let gaps = Gaps {
                    unparsed: parse::count_records(&text).saturating_sub(cards.len()),
                    doubts: Vec::new(),
                };
                cards.extend(
                    self.degraded
                        .iter()
                        .flat_map(|(_, lost)| lost.clone())
                        .chain(parse::lost(&text)),
                );
                return Ok((Partial { value: cards, gaps }, processes));
            } else if matches!(output.status, 6 | 9 | 12) && !self.had_cards {
                // No devices, no driver or no library: a login node that only has the program.
                return Ok((Partial::default(), processes));
            } else if parse::lost(&text).is_empty() || !self.find_survivors().await? {
                return Err(Error::of("nvidia-smi", &output));
            }
        }
        Err(Error::Refused("nvidia-smi refuses every query".to_owned()))
    }

    async fn find_survivors(&mut self) -> Result<bool> {
        let [output] = self
            .run([&format!(
                "for i in $(seq 0 {}); do {}; done",
                MAX_CARDS - 1,
                self.card_query("-i $i")
            )])
            .await?;
        let indices: Vec<_> = parse::cards(&output.text(), &self.fields)
            .iter()
            .filter_map(|card| Some(card.index?.to_string()))
            .collect();
        self.degraded = (!indices.is_empty()).then(|| {
            (
                format!("-i {}", indices.join(",")),
                parse::lost(&output.text()),
            )
        });
        Ok(self.degraded.is_some())
    }

    async fn add_fixed(&mut self, cards: &mut [Telemetry]) -> Result<()> {
        if cards
            .iter()
            .any(|card| !self.fixed.contains_key(&card.uuid))
        {
            let details = format!("nvidia-smi {} -q", self.selection());
            let [list, details] = self.run(["nvidia-smi -L", &details]).await?;

            // Without the list, a card that is cut into slices would pass for a free one.
            let listed = list
                .text()
                .lines()
                .filter(|line| line.starts_with("GPU "))
                .count();
            if !has_fault(cards) && (list.status != 0 || listed < cards.len()) {
                return Err(Error::of("nvidia-smi -L", &list));
            }

            let is_answer = details.status == 0 && details.text().contains("Minor Number");
            self.fixed_doubt = (!is_answer).then(|| {
                format!(
                    "device numbers are unknown: {}",
                    Error::of("nvidia-smi -q", &details)
                )
            });

            let mut found = parse::fixed(&list.text(), &details.text());
            self.fixed = cards
                .iter()
                .map(|card| {
                    (
                        card.uuid.clone(),
                        found.remove(&card.uuid).unwrap_or_default(),
                    )
                })
                .collect();
        }
        for card in cards {
            if let Some(fixed) = self.fixed.get(&card.uuid) {
                (card.device, card.slices) = (fixed.device, fixed.slices.clone());
            }
        }
        Ok(())
    }

    async fn add_owners(&mut self, cards: &mut [Telemetry], gaps: &mut Gaps) -> Result<()> {
        let pids: Vec<_> = cards
            .iter()
            .flat_map(|card| card.processes.iter().flatten())
            .map(|process| process.pid)
            .take(2000)
            .collect();
        if pids.iter().any(|pid| !self.known.contains_key(pid)) {
            let list = pids
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(" ");
            let names = format!(
                "nvidia-smi {} --query-compute-apps=pid,process_name {CSV}",
                self.selection()
            );
            let [names, owners, cgroups] = self
                .run([
                    &names,
                    &format!("ps -o pid=,user:32= -p '{list}'"),
                    &format!("cd /proc; for p in {list}; do grep -H job_ $p/cgroup; done"),
                ])
                .await?;
            self.known = parse::identities(&pids, &names.text(), &owners.text(), &cgroups.text());

            // ps exits with 1, and says nothing, if it sees none of them.
            let failed = |output: &Output| {
                output.status > 1 || (output.status == 1 && !output.stdout.is_empty())
            };
            if let Some((tool, output)) = [("nvidia-smi", names), ("ps", owners)]
                .iter()
                .find(|(_, output)| failed(output))
            {
                gaps.doubts.push(format!(
                    "who runs on the cards is unknown: {}",
                    Error::of(tool, output)
                ));
            }
        }
        for process in cards
            .iter_mut()
            .flat_map(|card| card.processes.iter_mut().flatten())
        {
            if let Some(known) = self.known.get(&process.pid) {
                *process = Process {
                    memory: process.memory,
                    ..known.clone()
                };
            }
        }

        // After a failure they are asked for again.
        if !gaps.doubts.is_empty() {
            self.known.clear();
        }
        Ok(())
    }
}

fn has_fault(cards: &[Telemetry]) -> bool {
    cards.iter().any(|card| card.fault.is_some())
}

#[async_trait]
impl GpuReader for NvidiaSmi {
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
        let (
            Partial {
                value: mut cards,
                mut gaps,
            },
            processes,
        ) = self.query().await?;
        if cards.is_empty() {
            return Ok(Partial::default());
        }
        self.had_cards = true;

        if processes.status == 0 {
            parse::add_processes(&mut cards, &processes.text());
        } else {
            gaps.doubts.push(format!(
                "the cards' processes are unknown: {}",
                Error::of("nvidia-smi", &processes)
            ));
        }
        self.add_fixed(&mut cards).await?;
        self.add_owners(&mut cards, &mut gaps).await?;

        gaps.doubts.extend(self.fixed_doubt.clone());
        Ok(Partial { value: cards, gaps })
    }
}
