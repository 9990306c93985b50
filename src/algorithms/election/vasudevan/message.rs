//! What the nodes of an election tell each other.

use crate::NodeId;
use crate::algorithm::{self, Class};

/// A node's bid to lead. The greater wins. Only the node itself makes a new stamp, so a rising stamp is a sign of life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim {
    pub value: i64,
    pub node: NodeId,
    pub stamp: Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub restarts: u32,
    pub count: u64,
}

/// Names an election. The greater absorbs the smaller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Index {
    pub number: u64,
    pub source: NodeId,
}

/// Why a leader is named. All are handled alike, but they are counted apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    Elected,
    Heartbeat,
    NewLink,
}

/// The state of a node that was probed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reply {
    pub asked: Index,
    pub index: Index,
    pub electing: bool,
    /// It is the asker's child, and has yet to acknowledge.
    pub owes_ack: bool,
    /// Its best candidate while electing, otherwise its leader.
    pub claim: Option<Claim>,
}

#[derive(Clone, Debug)]
pub(crate) enum Message {
    /// `old` is the leader that it replaces.
    Election {
        index: Index,
        old: Option<NodeId>,
    },
    Ack(Index, Option<Claim>),
    Probe(Index),
    Reply(Reply),
    /// `number` is the greatest election number that the sender has seen.
    Leader {
        occasion: Occasion,
        index: Index,
        claim: Claim,
        number: u64,
    },
}

impl algorithm::Message for Message {
    fn name(&self) -> &'static str {
        match self {
            Message::Election { .. } => "Election",
            Message::Ack(_, Some(_)) => "Ack",
            Message::Ack(_, None) => "EmptyAck",
            Message::Probe(_) => "Probe",
            Message::Reply(_) => "Reply",
            Message::Leader { occasion: Occasion::Elected, .. } => "Leader",
            Message::Leader { occasion: Occasion::Heartbeat, .. } => "Heartbeat",
            Message::Leader { occasion: Occasion::NewLink, .. } => "Greeting",
        }
    }

    /// A type word, 8 bytes for an index and 16 for a claim.
    fn bytes(&self) -> u32 {
        4 + match self {
            Message::Ack(_, None) | Message::Probe(_) => 8,
            Message::Election { .. } => 12,
            Message::Ack(_, Some(_)) => 24,
            Message::Leader { .. } => 28,
            Message::Reply(_) => 32,
        }
    }

    fn class(&self) -> Class {
        match self {
            Message::Leader { occasion: Occasion::Heartbeat | Occasion::NewLink, .. } => Class::Control,
            _ => Class::Algorithm,
        }
    }
}
