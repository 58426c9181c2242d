//! Temperature fields for ParaView.
