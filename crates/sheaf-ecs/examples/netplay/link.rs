//! A socket for ggrs that stays in memory, delays every packet and loses some.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket};

/// The connection between two players, whose numbers are their addresses.
#[derive(Clone, Default)]
pub struct Link(Rc<RefCell<Traffic>>);

#[derive(Default)]
struct Traffic {
    frame: u64,
    /// For each player, the packets on their way to it and the frame on which each arrives.
    inboxes: [VecDeque<(u64, Message)>; 2],
    dice: u32,
    sent: u32,
    lost: u32,
}

/// How many frames a packet takes to reach each player.
const DELAYS: [u64; 2] = [3, 5];
const PERCENT_LOST: u32 = 10;

impl Link {
    pub fn socket(&self, player: usize) -> Socket {
        Socket { link: self.clone(), player }
    }

    pub fn end_frame(&self) {
        self.0.borrow_mut().frame += 1;
    }

    /// How many packets were lost, and how many were sent.
    pub fn losses(&self) -> (u32, u32) {
        let traffic = self.0.borrow();
        (traffic.lost, traffic.sent)
    }
}

pub struct Socket {
    link: Link,
    player: usize,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, player: &usize) {
        let traffic = &mut *self.link.0.borrow_mut();
        traffic.dice = traffic.dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        traffic.sent += 1;
        if (traffic.dice >> 16) % 100 < PERCENT_LOST {
            traffic.lost += 1;
        } else {
            traffic.inboxes[*player].push_back((traffic.frame + DELAYS[*player], message.clone()));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Traffic { frame, inboxes, .. } = &mut *self.link.0.borrow_mut();
        let arrived = || inboxes[self.player].pop_front_if(|(arrival, _)| arrival <= frame);
        std::iter::from_fn(arrived).map(|(_, message)| (1 - self.player, message)).collect()
    }
}
