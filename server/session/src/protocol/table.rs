//! Makes a table of commands into a type.

use ts_rs::TS;

/// Is told the name and the types of each command in a table.
pub trait Signatures {
    fn command<Request: TS + 'static, Details: TS + 'static>(&mut self, name: &str);
}

/// Takes an enum's name, the type that its commands work on, and that of their traits. A row has a
/// variant, its name, its request, the details of its reply, the function between those, and its traits.
macro_rules! commands {
    ($(#[$doc:meta])* enum $table:ident($context:ty): $traits:ty {
        $($variant:ident $name:literal ($request:ty) -> $details:ty = $run:path, $own:expr;)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum $table {
            $($variant($request),)*
        }

        impl $table {
            pub const ALL: &[(&str, $traits)] = &[$(($name, $own),)*];

            /// Gives nothing if no command has this name.
            pub fn parse(name: &str, request: &serde_json::Value) -> Option<serde_json::Result<Self>> {
                match name {
                    $($name => Some(serde::Deserialize::deserialize(request).map(Self::$variant)),)*
                    _ => None,
                }
            }

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)*
                }
            }

            pub fn traits(&self) -> $traits {
                match self {
                    $(Self::$variant(_) => $own,)*
                }
            }

            pub fn signatures(visitor: &mut impl $crate::protocol::Signatures) {
                $(visitor.command::<$request, $details>($name);)*
            }

            pub(crate) fn run(&self, context: $context) -> Result<$crate::protocol::Answer, $crate::protocol::Refusal> {
                match self {
                    $(Self::$variant(request) => {
                        $run(context, request).map($crate::protocol::Detailed::<$details>::into_answer)
                    })*
                }
            }
        }
    };
}

pub(crate) use commands;
