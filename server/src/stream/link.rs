//! What one viewer's connection can carry, judged by its acknowledgements.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Bytes a second, until more is known.
const FIRST_RATE: f64 = 250_000.0;
const LEAST_RATE: f64 = 10_000.0;
/// Of the rate, this much is used, so that queues drain.
const USE: f64 = 0.85;
const SAMPLES: usize = 6;
const ROUND_TRIPS: usize = 9;
/// Times shorter than the first are noise. Only those longer than the second show the link to be the limit.
const LEAST_SERVICE: Duration = Duration::from_millis(3);
const TELLING_SERVICE: Duration = Duration::from_millis(15);
/// How long data may wait in queues on the way, and the longest that one part of an image may take.
const MAX_QUEUE: Duration = Duration::from_millis(50);
const MAX_WINDOW: usize = 12;

struct Sent {
    number: u64,
    at: Instant,
    bytes: usize,
}

pub(super) struct Link {
    sent: u64,
    in_flight: VecDeque<Sent>,
    round_trips: VecDeque<Duration>,
    /// Bytes, and how long the link took over them.
    samples: VecDeque<(usize, Duration)>,
    rate: f64,
    last_arrival: Instant,
    free_at: Instant,
}

fn keep_last<T>(list: &mut VecDeque<T>, count: usize, item: T) {
    list.push_back(item);
    list.drain(..list.len().saturating_sub(count));
}

impl Link {
    pub(super) fn new(now: Instant) -> Self {
        let (sent, in_flight, round_trips, samples) = Default::default();
        Self { sent, in_flight, round_trips, samples, rate: FIRST_RATE, last_arrival: now, free_at: now }
    }

    /// Gives the message's number.
    pub(super) fn send(&mut self, bytes: usize, now: Instant) -> u64 {
        self.sent += 1;
        self.in_flight.push_back(Sent { number: self.sent, at: now, bytes });
        self.free_at = self.free_after(bytes, now);
        self.sent
    }

    pub(super) fn has_sent(&self, number: u64) -> bool {
        number <= self.sent
    }

    /// `arrival` is when the acknowledgement would have come, had the client sent it at once.
    pub(super) fn acknowledge(&mut self, number: u64, arrival: Instant) {
        let Some(began) = self.in_flight.front().filter(|first| first.number <= number).map(|first| first.at) else {
            return;
        };
        let count = self.in_flight.partition_point(|sent| sent.number <= number);
        let bytes = self.in_flight.drain(..count).map(|sent| sent.bytes).sum();
        // The link starts on a message when it has it, or when it is done with the one before.
        let service = arrival - (began + self.usual_round_trip()).max(self.last_arrival);
        self.last_arrival = self.last_arrival.max(arrival);
        keep_last(&mut self.samples, SAMPLES, (bytes, service));

        let (bytes, service) =
            self.samples.iter().fold((0, Duration::ZERO), |sum, sample| (sum.0 + sample.0, sum.1 + sample.1));
        let count = self.samples.len() as u32;
        let measured = bytes as f64 / service.max(LEAST_SERVICE * count).as_secs_f64();
        if measured > self.rate || service > TELLING_SERVICE * count {
            // A link may let a burst through, so good news is believed only by degrees.
            self.rate = measured.clamp(LEAST_RATE, 4.0 * self.rate);
        }
        if self.in_flight.is_empty() {
            self.free_at = self.free_at.min(arrival);
        }
    }

    pub(super) fn note_round_trip(&mut self, time: Duration) {
        keep_last(&mut self.round_trips, ROUND_TRIPS, time);
    }

    pub(super) fn usual_round_trip(&self) -> Duration {
        let mut times = Vec::from(self.round_trips.clone());
        times.sort_unstable();
        times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default()
    }

    /// Whether another message may follow, once `about_to_go` has. The window is two messages and those that the
    /// shortest round trip holds: a longer one is a queue, which must not make room for more.
    pub(super) fn has_room(&self, frame_time: Duration, about_to_go: Option<usize>) -> bool {
        let shortest = self.round_trips.iter().min().copied().unwrap_or_default();
        let window = (2 + shortest.div_duration_f64(frame_time) as usize).min(MAX_WINDOW);
        let sizes = || self.in_flight.iter().map(|sent| sent.bytes).chain(about_to_go);
        sizes().count() < window && (sizes().sum::<usize>() as f64) < self.rate * (shortest + MAX_QUEUE).as_secs_f64()
    }

    /// When the link will be done with what it has been given, and with `bytes` more.
    pub(super) fn free_after(&self, bytes: usize, now: Instant) -> Instant {
        self.free_at.max(now) + self.time_for(bytes)
    }

    pub(super) fn time_for(&self, bytes: usize) -> Duration {
        Duration::from_secs_f64(bytes as f64 / (self.rate * USE))
    }

    pub(super) fn bytes_in(&self, time: Duration) -> f64 {
        self.rate * USE * time.as_secs_f64()
    }

    /// A long image goes in parts of this size, so that a newer frame never waits long behind it.
    pub(super) fn part_bytes(&self) -> usize {
        self.bytes_in(MAX_QUEUE) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fills a simulated link with frames for a minute. Gives the oldest that one was on arrival from the tenth
    /// second on, and the fraction of the link that was used.
    fn simulate(rate_at: impl Fn(f64) -> f64, one_way: Duration) -> (Duration, f64) {
        let (start, frame_time) = (Instant::now(), Duration::from_millis(28));
        let (mut link, mut random) = (Link::new(start), fastrand::Rng::with_seed(5));
        let (mut acknowledgements, mut wire_free, mut last_frame) = (VecDeque::new(), start, start);
        let (mut oldest, mut busy) = (Duration::ZERO, Duration::ZERO);
        link.note_round_trip(2 * one_way);
        for now in (0..60_000).map(|ms| start + Duration::from_millis(ms)) {
            while let Some((_, number)) = acknowledgements.pop_front_if(|(at, _)| *at <= now) {
                link.acknowledge(number, now);
            }
            if link.has_room(frame_time, None) && link.free_after(0, now) <= now && now - last_frame >= frame_time {
                let bytes = link.bytes_in(frame_time) * (0.6 + 0.8 * random.f64());
                let on_wire = Duration::from_secs_f64(bytes / rate_at((now - start).as_secs_f64()));
                (wire_free, last_frame, busy) = (wire_free.max(now) + on_wire, now, busy + on_wire);
                let jitter = Duration::from_millis(random.u64(..5));
                acknowledgements.push_back((wire_free + 2 * one_way + jitter, link.send(bytes as usize, now)));
                if now - start > Duration::from_secs(10) {
                    oldest = oldest.max(wire_free + one_way - now);
                }
            }
        }
        (oldest, busy.as_secs_f64() / 60.0)
    }

    #[test]
    fn delay_does_not_build_up_and_the_link_is_used() {
        for (bytes_a_second, one_way) in [(30e3, 150), (250e3, 40), (250e3, 80), (5e6, 1), (5e6, 60)] {
            let (oldest, used) = simulate(|_| bytes_a_second, Duration::from_millis(one_way));
            assert!(
                oldest < Duration::from_millis(one_way + 80) && used > 0.55,
                "{bytes_a_second}: {oldest:?}, {used}"
            );
        }
    }

    #[test]
    fn a_link_that_collapses_is_soon_followed() {
        let (oldest, _) = simulate(|seconds| if seconds < 5.0 { 5e6 } else { 100e3 }, Duration::from_millis(40));
        assert!(oldest < Duration::from_millis(120), "{oldest:?}");
    }
}
