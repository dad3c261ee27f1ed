//! The ways in which one object's boxes are saved.

use super::{BoxFile, Region, parse_box};
use crate::error::DataError;

const BOX: Option<[f64; 4]> = Some([10.0, 20.0, 30.0, 40.0]);

fn open(text: &str) -> Result<BoxFile, DataError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    BoxFile::open(file.path())
}

fn boxes(text: &str) -> Result<Vec<Option<[f64; 4]>>, String> {
    let regions = open(text).and_then(|file| file.regions()).map_err(|error| error.to_string())?;
    Ok(regions.into_iter().map(|region| Some(region.bbox()?.values())).collect())
}

#[test]
fn a_row_is_read_with_any_separator() {
    for text in [
        "10,20,30,40",
        "\u{feff}10, 20, 30, 40,\r\n\r\n",
        "  10 20  30 40\r",
        "10\t\t20\t30\t40",
        "10,20\t30,40",
        "10,0;20;\"30,0\";4e1",
        "\"10,0\",\"20,0\",\"30,0\",\"40,0\"",
        "\"10,20,30,40\"",
        "[10, 20, 30, 40]",
        ",,10,20,30,40",
        "10,20,40,20,40,60,10,60",
        "25,20,40,35,25,60,10,35",
    ] {
        assert_eq!(boxes(text), Ok(vec![BOX]), "{text}");
    }
}

#[test]
fn a_header_is_followed() {
    for text in [
        "X1,Y1,X2,Y2\n10,20,40,60",
        "x0,x1,y0,y1\n10,40,20,60",
        "ymin xmin ymax xmax\n20 10 60 40",
        "l,t,r,b\n10,20,40,60",
        "Height;Width;Top;Left\n40,0;30;20;10",
        "cx,cy,w,h\n25,40,30,40",
        "x_center\ty_center\twidth (px)\theight (px)\n25,0\t40\t30\t40",
        "bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n10,20,30,40,1,-1,-1,-1",
        "file,width,height,class,xmin,ymin,xmax,ymax\n\"a, b.jpg\",640,480,cat,10,20,40,60",
        "x1,y1,x2,y2,x3,y3,x4,y4\n25,20,40,35,25,60,10,35",
        "# x1 y1 x2 y2\n10 20 40 60",
        "Frame,t,x,y,w,h\n1,0.04,10,20,30,40",
        ",x,y,w,h\n0,10,20,30,40",
        "Run 3,,,\n,,,\nx1,y1,x2,y2\npx,px,px,px\n10,20,40,60",
        "| x | y | w | h |\n|---|---|---|---|\n| 10 | 20 | 30 | 40 |",
        "0,1,2,3\n10,20,30,40",
        "Run 3\n,0,1,2,3\n0,10,20,30,40",
        "\t0\t1\t2\t3\n0\t10\t20\t30\t40",
        "\"\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"1\",10,20,30,40",
        "My tracker on Crossing\n10,20,30,40",
        "Run 3,,,\n,,,\n10,20,30,40",
    ] {
        assert_eq!(boxes(text), Ok(vec![BOX]), "{text}");
    }
}

#[test]
fn a_row_without_a_box_keeps_its_frame() {
    for row in
        [",,,", ";;;", "\t\t\t", "\"\",\"\",\"\",\"\"", "nan", "NA,NA,NA,NA", "10,20,0,40", "10,20,30,-1"]
    {
        for header in ["", "x,y,w,h\n", "0,1,2,3\n"] {
            let text = format!("{header}{row}\n10,20,30,40\n \n{row}\n10,20,30,40\n{row}\n");
            assert_eq!(boxes(&text), Ok(vec![None, BOX, None, BOX, None]), "{text}");
        }
    }
    for header in [",0,1,2,3", "frame,x,y,w,h"] {
        assert_eq!(boxes(&format!("{header}\n0,,,,\n1,10,20,30,40")), Ok(vec![None, BOX]));
    }
}

#[test]
fn vots_codes_are_read() {
    for text in ["1\n2\n0\n", "x,y,w,h\n1.0,,,\n2.0,,,\n0.0,,,\n"] {
        let regions = open(text).unwrap().regions().unwrap();
        assert_eq!(regions, [Region::Initialized, Region::Failed, Region::Skipped]);
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    for (text, cause) in [
        ("l,1,12,12", "line 1: `l` is no number"),
        ("1,1,12,12\n\n1,,1,12,12", "line 3: a cell is empty"),
        ("1,1,12,12\n,1,1,12,12", "line 2: a cell is empty"),
        ("1,5\t1,5\t12,5\t12,5", "decimal marks"),
        ("\"1,234\",1,12,12", "decimals or thousands"),
        ("1,1,12,12\n3", "line 2: it has 1 numbers"),
        ("1,10,20,30,40", "name other columns in a header"),
        ("1,1,10,10,20,40,1,1\n2,1,11,10,20,40,1,1", "--mot"),
        ("5,1,100,10,20,40,87.5,-1", "--mot"),
        ("frame,id,x,y,w,h\n1,1,10,20,30,40", "--mot"),
        ("links,oben,rechts,unten\n10,20,40,60", "line 1: the header"),
        ("x y right unten\n10 20 40 60", "line 1: the header"),
        ("# format: x1, y1, x2, y2\n10,20,40,60", "line 1: the header"),
        ("x,y,w,h,width\n1,2,3,4,5", "`w` and `width` mean the same"),
        ("cx,cy,w,h,angle\n1,2,3,4,5", "four corners"),
        ("x,y,w,h\n1,10,20,30,40", "line 2: it has 5 cells, but the header names 4"),
        ("x,y,w,h\nlost\n10,20,30,40", "line 2: `lost` is no number"),
        ("frame,x,y,w,h\n1,1,1,9,9\n3,1,1,9,9", "line 3: it is numbered 3 where 2 is due"),
        (",0,1,2,3\n0,1,1,9,9\n2,1,1,9,9", "line 3: it is numbered 2 where 1 is due"),
        ("id,x,y,w,h\n1,1,1,9,9\n2,1,1,9,9\n1,1,1,9,9", "line 4: it is numbered 1 where 3 is due"),
        ("Dear reader", "no row of numbers"),
    ] {
        let error = boxes(text).expect_err(text);
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_bad_row_does_not_hide_the_others() {
    let file = open("x\ty\tw\th\r\n\r\n1\t1\t5\t5\r\nnot read\r\n10\t20\t30\t40\r\n0\t0\t0\t0\r\n").unwrap();
    assert_eq!(file.row_count(), 4);
    assert_eq!(Some(file.bbox(2).unwrap().values()), BOX);
    for (row, cause) in [(1, "line 4: "), (3, "line 6: row 4 holds no box"), (4, "no row 5")] {
        assert!(file.bbox(row).unwrap_err().to_string().contains(cause), "{row}");
    }
}

#[test]
fn a_typed_box_has_four_numbers() {
    for text in ["10,20,30,40", "(10, 20, 30, 40)", " [10 20 30 40] ", "10;20;30;40"] {
        assert_eq!(parse_box(text).ok(), BOX);
    }
    assert!(parse_box("10,10,20").unwrap_err().to_string().contains("four numbers"));
}
