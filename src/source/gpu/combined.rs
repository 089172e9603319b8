//! Reads the cards of every vendor on one machine, as one list.

use super::{GpuReader, Place, Vendor};
use crate::{
    model::Telemetry,
    source::{Error, Partial, Result},
};
use async_trait::async_trait;

pub struct CombinedReader {
    readers: Vec<VendorReader>,
}

struct VendorReader {
    vendor: &'static str,
    reader: Box<dyn GpuReader>,
    had_cards: bool,
}

impl CombinedReader {
    pub fn new(vendors: &[&dyn Vendor], place: &Place) -> Self {
        let open = |vendor: &&dyn Vendor| VendorReader {
            vendor: vendor.name(),
            reader: vendor.reader(place.clone()),
            had_cards: false,
        };

        Self {
            readers: vendors.iter().map(open).collect(),
        }
    }
}

#[async_trait]
impl GpuReader for CombinedReader {
    /// A vendor that has never shown a card may simply have none here, so its failure is only a
    /// doubt as long as another vendor has cards.
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
        let mut all = Partial::whole(Vec::new());
        let mut failures = Vec::new();

        for part in &mut self.readers {
            match part.reader.read().await {
                Ok(cards) => {
                    part.had_cards |= !cards.value.is_empty();
                    all.gaps.add(&cards.gaps);
                    for mut card in cards.value {
                        card.vendor = part.vendor;
                        all.value.push(card);
                    }
                }
                // A list without its cards would say that they are gone.
                Err(error) if part.had_cards => return Err(error),
                Err(error) => failures.push(error),
            }
        }

        // A tool that is there and fails has more to say than one that is missing.
        failures.sort_by_key(|error| matches!(error, Error::Unsupported(_)));
        for error in failures {
            if all.value.is_empty() {
                return Err(error);
            }
            all.gaps
                .or_doubt::<()>(Err(error), "some cards may be missing");
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Answers each reading with the next count of cards, or the next error.
    struct Scripted(Vec<Result<usize>>);

    #[async_trait]
    impl GpuReader for Scripted {
        async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
            let count = self.0.remove(0)?;
            Ok(Partial::whole(vec![Telemetry::default(); count]))
        }
    }

    fn machine(first: Vec<Result<usize>>, second: Vec<Result<usize>>) -> CombinedReader {
        let part = |vendor, answers| VendorReader {
            vendor,
            reader: Box::new(Scripted(answers)),
            had_cards: false,
        };

        CombinedReader {
            readers: vec![part("first", first), part("second", second)],
        }
    }

    fn missing() -> Error {
        Error::Unsupported("not found".to_owned())
    }

    fn broken() -> Error {
        Error::Refused("no driver".to_owned())
    }

    #[tokio::test]
    async fn each_card_names_its_vendor() {
        let cards = machine(vec![Ok(1)], vec![Ok(2)]).read().await.unwrap();

        let vendors: Vec<_> = cards.value.iter().map(|card| card.vendor).collect();
        assert_eq!(vendors, ["first", "second", "second"]);
    }

    #[tokio::test]
    async fn a_vendor_without_cards_does_not_hide_the_others() {
        let mut reader = machine(vec![Err(missing()), Err(broken())], vec![Ok(1), Ok(1)]);

        let doubts = reader.read().await.unwrap().gaps.doubts;
        assert!(doubts.is_empty());

        let doubts = reader.read().await.unwrap().gaps.doubts;
        assert_eq!(doubts, ["some cards may be missing: no driver"]);
    }

    #[tokio::test]
    async fn a_reading_fails_if_it_would_lose_cards_or_has_none() {
        let mut reader = machine(vec![Ok(1), Ok(1)], vec![Ok(1), Err(broken())]);
        assert!(reader.read().await.is_ok());
        assert_eq!(reader.read().await, Err(broken()));

        let mut reader = machine(vec![Err(missing())], vec![Err(broken())]);
        assert_eq!(reader.read().await, Err(broken()));
    }
}
