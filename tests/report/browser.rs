//! The page in Chromium, at a phone's width and a desktop's.

use super::samples;
use crate::workspace::Workspace;

#[test]
#[ignore = "needs Chromium"]
fn it_fits_slides_and_saves_at_both_widths() {
    let workspace = Workspace::new();
    // `<` is escaped so that a page's own script cannot end the one that holds it.
    let pages = serde_json::json!([samples::track().0, samples::tube(4, 120)]).to_string().replace('<', "\\u003c");
    workspace.write("check.html", format!("<body><script>const pages = {pages};{}</script>", include_str!("check.js")));
    let outcome = workspace.shell(
        "[ $(id -u) != 0 ] || root=--no-sandbox
        chromium $root --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --user-data-dir=profile --virtual-time-budget=60000 \
            --dump-dom \"file://$PWD/check.html\"",
    );
    let found = outcome.stdout.split_once("<body>").unwrap_or_else(|| panic!("{}", outcome.stderr)).1;
    let expected = "16 charts and 2 sliders at 360\n16 charts and 2 sliders at 1200\n\
                    8 charts and 1 sliders at 360\n8 charts and 1 sliders at 1200</body>";
    assert!(found.starts_with(expected), "{}", found.chars().take(2000).collect::<String>());
}
