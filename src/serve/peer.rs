//! Tells whether a connection on loopback is from another user of this machine.

use std::net::SocketAddr;

/// The two ends of a request's connection.
#[derive(Clone, Copy)]
pub(super) struct Connection {
    pub client: SocketAddr,
    pub server_port: u16,
}

impl Connection {
    /// On Linux every user can read the arguments of the browser that is started, and so its sign-in code.
    /// Root can read the token anyway, and is who relays a connection from outside a virtual machine.
    #[cfg(target_os = "linux")]
    pub fn is_another_users(self) -> bool {
        use std::os::unix::fs::MetadataExt;

        let Ok(own) = std::fs::metadata("/proc/self").map(|it| it.uid()) else { return false };
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
            .map(|it| std::fs::read_to_string(it).unwrap_or_default());
        tables
            .iter()
            .flat_map(|table| self.owners_in(table))
            .any(|owner| owner != own && owner != 0)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn is_another_users(self) -> bool {
        false
    }

    /// The users of the sockets that could be its client's end.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    fn owners_in(self, table: &str) -> impl Iterator<Item = u32> {
        let has_port = |address: &str, port: u16| address.ends_with(&format!(":{port:04X}"));
        table.lines().filter_map(
            move |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, local, remote, _, _, _, _, owner, ..]
                    if has_port(local, self.client.port())
                        && has_port(remote, self.server_port) =>
                {
                    owner.parse().ok()
                }
                _ => None,
            },
        )
    }
}

#[test]
fn the_owner_is_that_of_the_clients_end() {
    let table = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1EC6 0100007F:9C40 01 00000000:00000000 00:00000000 00000000  1000        0 11 1
   1: 0100007F:9C40 0100007F:1EC6 01 00000000:00000000 00:00000000 00000000  1001        0 12 1";
    let connection = Connection { client: ([127, 0, 0, 1], 40_000).into(), server_port: 7878 };
    assert_eq!(connection.owners_in(table).collect::<Vec<_>>(), [1001]);
}
