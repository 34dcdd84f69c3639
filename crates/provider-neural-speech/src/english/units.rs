//! Numbers with a unit of measure.

use regex::Captures;

use super::context::is_among;
use super::numbers::{NUMBER, written};
use super::rule::Rule;

/// Each symbol with its name. The plural adds an s to the first word, unless `IRREGULAR` has it.
/// `µ` has become `u` by now.
const UNITS: &str = "km/h=kilometre per hour,kph=kilometre per hour,mph=mile per hour,m/s=metre per second,\
    rpm=revolution per minute,km=kilometre,m=metre,cm=centimetre,mm=millimetre,um=micrometre,nm=nanometre,mi=mile,\
    yd=yard,ft=foot,kg=kilogram,g=gram,mg=milligram,ug=microgram,mcg=microgram,lbs=pound,lb=pound,oz=ounce,\
    L=litre,l=litre,ml=millilitre,mL=millilitre,cl=centilitre,gal=gallon,tbsp=tablespoon,tsp=teaspoon,\
    h=hour,hr=hour,hrs=hour,min=minute,mins=minute,sec=second,s=second,ms=millisecond,ns=nanosecond,\
    W=watt,mW=milliwatt,kW=kilowatt,MW=megawatt,GW=gigawatt,Wh=watt-hour,kWh=kilowatt-hour,MWh=megawatt-hour,\
    GWh=gigawatt-hour,TWh=terawatt-hour,V=volt,mV=millivolt,kV=kilovolt,mA=milliamp,mAh=milliamp-hour,Ah=amp-hour,\
    kJ=kilojoule,kcal=kilocalorie,hp=horsepower,Pa=pascal,hPa=hectopascal,kPa=kilopascal,psi=pound per square inch,\
    dB=decibel,kB=kilobyte,KB=kilobyte,MB=megabyte,GB=gigabyte,TB=terabyte,KiB=kibibyte,MiB=mebibyte,GiB=gibibyte,\
    MB/s=megabyte per second,GB/s=gigabyte per second,kbps=kilobit per second,Mbps=megabit per second,\
    Gbps=gigabit per second,Hz=hertz,kHz=kilohertz,MHz=megahertz,GHz=gigahertz,\
    °C=degree Celsius,°F=degree Fahrenheit,° C=degree Celsius,° F=degree Fahrenheit";
const IRREGULAR: [(&str, &str); 3] =
    [("foot", "feet"), ("hertz", "hertz"), ("horsepower", "horsepower")];
/// What `5m` counts when it is five million.
const MILLIONS: &str = "copies customers dollars downloads euros followers homes jobs people pounds tonnes users views years";

fn units() -> impl Iterator<Item = (&'static str, &'static str)> {
    UNITS.split(',').map(|unit| unit.split_once('=').expect("each unit is SYMBOL=NAME"))
}

pub(super) fn rule() -> Rule {
    let mut symbols: Vec<_> = units().map(|(symbol, _)| symbol).collect();
    symbols.sort_by_key(|symbol| std::cmp::Reverse(symbol.len()));
    let symbols = symbols.join("|");
    let pattern = format!(
        r"(?<article>\b[Aa]n? )?(?<number>{NUMBER})(?<gap>[ -]?)(?<unit>{symbols})(?:(?<power>[²³])|\b)(?<next>[ .'][A-Za-z]+)?"
    );
    Rule::new(&pattern, |found, _| read(found))
}

fn read(found: &Captures) -> Option<String> {
    let part = |name| found.name(name).map_or("", |it| it.as_str());
    let (article, number, symbol, next) =
        (part("article"), part("number"), part("unit"), part("next"));
    // "5 W Main Street", "12 l'avenue", "the 3 s's", and "100s of".
    let is_other = symbol.len() == 1
        && (next.starts_with(['.', '\''])
            || (symbol == "W" && next.trim().starts_with(char::is_uppercase)))
        || (symbol == "s"
            && part("gap").is_empty()
            && number.ends_with('0')
            && !number.contains('.'));
    if is_other {
        return None;
    }
    let (_, name) =
        units().find(|(own, _)| *own == symbol).expect("the pattern is made from the units");
    let name = if symbol == "m" && is_among(MILLIONS, next.trim()) {
        "million".to_owned()
    } else if number == "1" || !article.is_empty() || part("gap") == "-" {
        // "a 60 W bulb".
        name.to_owned()
    } else {
        plural(name)
    };
    let power = match part("power") {
        "²" => "square ",
        "³" => "cubic ",
        _ => "",
    };
    Some(format!("{article}{} {power}{}{next}", written(number), name.replace('-', " ")))
}

fn plural(name: &str) -> String {
    let (first, rest) = name.split_at(name.find(' ').unwrap_or(name.len()));
    let irregular = IRREGULAR
        .iter()
        .find_map(|(one, many)| Some(format!("{}{many}", first.strip_suffix(one)?)));
    irregular.unwrap_or_else(|| format!("{first}s")) + rest
}
