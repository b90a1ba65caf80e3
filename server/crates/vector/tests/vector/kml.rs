use farglobe_protocol::{Color, Within};

use super::*;

pub const SAMPLE: &str = r##"<?xml version="1.0"?>
<kml><Document>
  <Style id="plain"><LineStyle><color>7fff0000</color><width>4</width></LineStyle>
    <IconStyle><scale>2</scale><heading>30</heading><Icon><href>a.png?b=1&c=2&amp;d</href></Icon>
      <hotSpot x="0.5" y="0" xunits="fraction" yunits="fraction"/></IconStyle></Style>
  <StyleMap id="map"><Pair><key>highlight</key><styleUrl>#map</styleUrl></Pair>
    <Pair><key>normal</key><styleUrl>#plain</styleUrl></Pair></StyleMap>
  <Folder><visibility>0</visibility><ScreenOverlay/><NetworkLink><Link><href>no.kml</href></Link></NetworkLink></Folder>
  <NetworkLink><Link><href> more.kml </href></Link></NetworkLink>
  <Folder><TimeSpan><begin>1970-01-02</begin></TimeSpan>
    <Placemark id="p"><name>Fish &amp; chips</name><description><![CDATA[<b>hot</b>]]></description>
      <styleUrl>#map</styleUrl><Style><LineStyle><width>9</width></LineStyle></Style>
      <ExtendedData><Data name="a"><value>1</value></Data><SchemaData><SimpleData name="b">2</SimpleData></SchemaData></ExtendedData>
      <MultiGeometry><Point><coordinates>1, 2, 3</coordinates></Point>
        <LineString><tessellate>1</tessellate><coordinates>0,0,9 1 , 1
          2,2,0,3,3,0</coordinates></LineString>
        <Polygon><extrude>1</extrude><altitudeMode>relativeToGround</altitudeMode><outerBoundaryIs><LinearRing>
          <coordinates>0,0,5 1,0,5 1,1,5 0,0,5</coordinates></LinearRing></outerBoundaryIs></Polygon>
      </MultiGeometry></Placemark></Folder>
  <Placemark><gx:Track><altitudeMode>absolute</altitudeMode><extrude>1</extrude>
    <when>1970-01-01T00:00:10Z</when><when>1970-01-01T00:00:00Z</when>
    <gx:coord>0 0 200</gx:coord><gx:coord>0 0 100</gx:coord></gx:Track></Placemark>
  <GroundOverlay><Icon><href>map.png</href></Icon><drawOrder>2</drawOrder>
    <LatLonBox><north>2</north><south>1</south><east>190</east><west>170</west><rotation>45</rotation></LatLonBox></GroundOverlay>
</Document></kml>"##;

#[test]
fn placemarks_take_their_styles_times_and_data() {
    let placemark = &load("kml", SAMPLE, json!({})).unwrap()[0];
    let [icon, _label, line, building] = Vec::from_iter(placemark.objects.iter().map(shape))[..] else { panic!() };
    let Form::Billboard(billboard, ..) = &icon.form else { panic!() };
    assert_eq!((billboard.url.as_deref(), billboard.rotation), (Some("a.png?b=1&c=2&d"), Some(Within(-30.0))));
    assert_eq!(billboard.hot_spot.as_ref().map(|spot| spot.0), Some([[0.5, 0.0], [0.0, 0.0]]));
    assert_eq!(
        (coordinates(icon), icon.spot.height_reference),
        (vec![[1.0, 2.0, 0.0]], HeightReference::ClampToGround)
    );
    assert!(matches!(&line.form, Form::Polyline(line) if line.clamp_to_ground && line.width == Some(Within(9.0))));
    assert_eq!((line.coat.color, coordinates(line).len()), (Some(Color([0, 0, 255, 127])), 4));
    assert_eq!(building.form.extent().unwrap().extruded_height, Some(Within(0.0)));
    let common = &placemark.objects[0].common;
    assert_eq!(
        json!(common.properties),
        json!({"name": "Fish & chips", "description": "<b>hot</b>", "a": "1", "b": "2"})
    );
    assert_eq!(common.availability.as_ref().unwrap()[0][0].unix_seconds, 86_400.0);
}

#[test]
fn tracks_overlays_and_links_read() {
    let document =
        Document::parse(VectorFormat::Kml, farglobe_geo::Body::Earth, SAMPLE.as_bytes(), &Claim::unlimited()).unwrap();
    assert_eq!((&*document.links()[0].url, document.span()), ("more.kml", Some([0.0, 86_400.0])));
    let entities = load("kml", SAMPLE, json!({"zIndex": 1})).unwrap();
    assert_eq!(shape(&entities[1].objects[0]).spot.trail.as_ref().unwrap().lead_time, Some(Within(0.0)));
    let tether = entities[1].changing.as_ref().unwrap().at(&turn(5.0));
    assert_eq!(coordinates(shape(&tether[0])), [[0.0, 0.0, 150.0], [0.0; 3]]);
    let overlay = shape(&entities[2].objects[0]);
    assert!(matches!(&overlay.form, Form::Rectangle(area, _) if area.coordinates.0 == [170.0, 1.0, -170.0, 2.0]));
    assert_eq!(overlay.coat.z_index, Some(Within(3.0)));
}

#[test]
fn stock_icons_need_no_request() {
    for name in ["pushpin/ylw-pushpin", "paddle/A", "shapes/airports", "pal3/icon19"] {
        let icon = format!("<Icon><href>https://maps.google.com/mapfiles/kml/{name}.png</href></Icon>");
        let file = format!(
            "<Placemark><Style><IconStyle>{icon}</IconStyle></Style><Point><coordinates>0,0</coordinates></Point></Placemark>"
        );
        assert!(matches!(
            shapes("kml", file, json!({}))[0].form,
            Form::Point(..) | Form::Billboard(Billboard { url: None, .. }, ..)
        ));
    }
}

#[test]
fn other_encodings_read() {
    let file = "<Placemark><name>Zürich</name><Point><coordinates>8,47</coordinates></Point></Placemark>";
    let latin = |head: &str| Vec::from_iter(head.chars().chain(file.chars()).map(|character| character as u8));
    let utf16 = format!("\u{feff}<?xml version='1.0' encoding='UTF-16'?>{file}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [latin(""), latin("<?xml version='1.0' encoding='ISO-8859-1'?>"), utf16] {
        let entities = load_within("kml", &bytes, json!({}), &Claim::unlimited()).unwrap();
        assert_eq!(entities[0].objects[0].common.properties.as_ref().unwrap()["name"], "Zürich");
    }
}

#[test]
fn errors_name_the_line() {
    assert_refused(
        "kml",
        "<kml>\n<Placemark><name>Barn</name><Model/></Placemark></kml>",
        &["line 2", "Barn", "COLLADA"],
    );
    assert_refused("kml", "<kml><ScreenOverlay/></kml>", &["ScreenOverlay", "visibility"]);
    assert_refused("kml", "<kml>\n\n<a></b></kml>", &["line 3", "bad XML"]);
    assert_refused("kml", "<html/>", &["not KML"]);
    assert_refused("kml", "<Folder>".repeat(10_000), &["nested"]);
}

#[test]
fn entities_of_a_dtd_are_not_expanded() {
    let file = r#"<!DOCTYPE kml [<!ENTITY a "long">]><Placemark><name>&a;</name><Point><coordinates>0,0</coordinates></Point></Placemark>"#;
    assert!(matches!(&shapes("kml", file, json!({}))[1].form, Form::Label(label, ..) if &*label.text == "&a;"));
}
