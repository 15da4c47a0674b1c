//! `mpio-bench report`, and text in pages and spreadsheets.

use mpio_tests::Job;

use crate::{assert_has, bench, fixture, json, read};

fn report(words: &str) -> Job {
    bench("report r.json").args(words.split_whitespace()).file("r.json", fixture("results.json"))
}

#[test]
fn results_of_version_1_make_one_page_with_every_plot() {
    let page = read(&report("").run().expect_success(), "r.html");
    let titles = [
        "by cb_buffer_size<",
        "by cb_nodes<",
        "by cb_buffer_size and cb_nodes",
        "Time by phase",
        "which part",
    ];
    assert_has(&page, &titles);
    assert_eq!(page.matches("<svg").count(), 6);
    assert!(!["<script", "src=", "href=", "url(", "NaN"].iter().any(|it| page.contains(it)));
}

#[test]
fn a_plot_alone_shows_the_medians() {
    let svg =
        read(&report("--plot cb_nodes,cb_buffer_size -o p.svg").run().expect_success(), "p.svg");
    assert!(svg.starts_with("<svg"));
    for point in json(&fixture("results.json"))["points"].as_array().unwrap() {
        assert_has(
            &svg,
            &[&format!("\n{:.0}\n", point["mib_per_s"]["read"]["median"].as_f64().unwrap())],
        );
    }
    report("--plot phase -o p.svg").run().expect_failure(&["nearest name is phases"]);
}

#[test]
fn names_and_labels_stay_text() {
    let label = "=1+1, \"<script>alert(1)</script>\"";
    let job = bench(
        "sweep -s 1m -r 1 -o r.json --hint cb_config_list=@<b>&:1,*:1 --hint cb_config_list=*:2",
    );
    let outcome = job.args(["--label", label, "--format", "csv"]).run().expect_success();
    let start = "\"'=1+1, \"\"<script>alert(1)</script>\"\"\",block3d,mpio,";
    assert!(outcome.stdout.lines().skip(1).all(|line| line.starts_with(start)), "{outcome}");
    assert_has(
        &outcome.stdout,
        &["write_median_mib_per_s", ",\"'@<b>&:1,*:1\",", "effective_hints"],
    );

    let page =
        read(&bench("report r.json").in_folder(outcome.folder).run().expect_success(), "r.html");
    assert_has(&page, &["&lt;script&gt;", "\n@&lt;b&gt;&amp;:1,*:1\n"]);
    assert!(!page.contains("<script") && !page.contains("<b>"));
}

#[test]
fn what_is_no_result_is_refused() {
    let good = fixture("results.json");
    for (text, said) in [
        (String::new(), "not a JSON result"),
        ("[1]".into(), "not a JSON result"),
        (good[..good.len() / 2].into(), "not a JSON result"),
        (good.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (good.replace("\"min\": ", "\"min\": -"), "impossible bandwidth"),
    ] {
        bench("report r.json").file("r.json", text).run().expect_failure(&[said]);
    }
    assert_eq!(
        read(&report("-o ./r.json").run().expect_failure(&["is the results"]), "r.json"),
        good
    );
}

/// The page of the sample, with these times for the writes of its points and the same for all reads.
fn page_with(times: impl Fn(usize, usize) -> f64) -> String {
    let mut results = json(&fixture("results.json"));
    for (index, point) in results["points"].as_array_mut().unwrap().iter_mut().enumerate() {
        let writes = Vec::from_iter((0..5).map(|run| times(index, run)));
        let [min, median, max] = [4, 2, 0].map(|run| 100.0 / writes[run]);
        point["seconds"] = serde_json::json!({ "write": writes, "read": vec![1.0; 5] });
        point["mib_per_s"]["write"] =
            serde_json::json!({ "min": min, "median": median, "max": max });
        point["mib_per_s"]["read"] = serde_json::json!({ "min": 100, "median": 100, "max": 100 });
    }
    read(
        &bench("report r.json").file("r.json", results.to_string()).run().expect_success(),
        "r.html",
    )
}

#[test]
fn a_page_names_the_fastest_point_only_beyond_the_noise() {
    let clear = page_with(|point, run| 1.0 + point as f64 + 0.1 * run as f64);
    assert_has(&clear, &["Fastest: ", "<tr class=\"fastest\">"]);
    let close = page_with(|point, run| 1.0 + 0.1 * point as f64 + run as f64);
    assert_has(&close, &["No clear winner", "within the noise"]);
    assert!(!["Fastest", "fastest point", "class=\"fastest\""].iter().any(|it| close.contains(it)));
}

#[test]
fn a_label_stands_at_the_end_of_its_bar() {
    let page = page_with(|_, run| [0.5, 1.0, 2.0, 3.0, 4.0][run]);
    let number = |tag: &str, name: &str| -> i32 {
        tag.split(&format!(" {name}=\""))
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let before = &page[..page.find("\n50.0\n").unwrap()];
    let [bar, label] = ["<rect", "<text"].map(|tag| &before[before.rfind(tag).unwrap()..]);
    assert_eq!(number(label, "x") - number(bar, "x") - number(bar, "width"), 6);
}
