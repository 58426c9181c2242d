//! Jobs that cannot be trained on.

use super::job;
use crate::workspace::Workspace;

#[test]
fn a_bad_key_is_refused_at_its_line_before_any_work() {
    let folder = Workspace::new();
    for (line, phrase) in [
        ("track_mm = [2, 11]", "on the substrate, from 0 to 10 mm"),
        ("track_mm = [2, 2]", "two different places"),
        ("layers = 0", "from 1 to 2000"),
        ("dwell_s = 90000", "too long for its times to place the beam"),
        ("energy_scales = [0.9]", "from 2 to 1000 energies"),
        ("check_energy_scale = 0.9", "not one of energy_scales"),
        ("check_energy_scale = 1.3", "between 0.8 and 1.2"),
        ("points = 1000000", "the limit is 200000000"),
        ("width = 48", "a multiple of 32"),
        ("batch = 200", "a multiple of 128"),
        ("features = \"all\"", "\"extended\" or \"paper\""),
    ] {
        let text = job(&[line]);
        folder.write("job.toml", &text);
        let number = 1 + text.lines().position(|other| other == line).unwrap();
        folder.fail("field train job.toml --out field.bin", 2, &[&format!("job.toml:{number}: "), phrase]);
    }
    for (text, phrase) in [
        (job(&[]).replace("\npoints =", "\npionts ="), "did you mean `points`"),
        (job(&[]).replace("# histories", "histories"), "energy_scales does nothing beside histories"),
        (
            job(&[]) + "[[probe]]\nname = \"A\"\nposition_mm = [1, 0, 1]\n",
            "outside the substrate and the finished wall",
        ),
        (job(&["power_w = 900000"]), "the section is above 20000 K"),
        (folder.succeed("init track"), "needs a [field]"),
    ] {
        folder.write("job.toml", text);
        folder.fail("field train job.toml --out field.bin", 2, &[phrase]);
    }
    folder.write("job.toml", folder.succeed("init field"));
    folder.fail("field train job.toml --out missing/field.bin", 1, &["cannot write"]);
    folder.fail("field train job.toml --out job.toml", 2, &["would replace this input"]);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}
