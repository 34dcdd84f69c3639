use crate::check;

#[test]
fn times_and_dates() {
    check(
        "es-ES",
        "El tren sale a las 14:30. => El tren sale a las catorce y treinta.
        A la 1:05, las 21:00 o las 9.15 => A la una y cinco, las veintiuna horas o las nueve y quince
        A las 14:30 h => A las catorce horas y treinta minutos
        De 9:00 a. m. a 5 p. m. Gracias. => De nueve de la mañana a cinco de la tarde. Gracias.
        El 1 de mayo de 2021 o el 21/03/1998 => El uno de mayo de dos mil veintiuno o el veintiuno de marzo de mil novecientos noventa y ocho
        El 8 ene. 2024 y el 1.º de abril => El ocho de enero de dos mil veinticuatro y el primero de abril
        En 2021 muchas personas => En dos mil veintiuno muchas personas",
    );
    check("es-MX", "El 1 de mayo => El primero de mayo");
}

#[test]
fn ordinals_and_amounts() {
    check(
        "es",
        "El 1.º, la 2.ª vez, el 3.er piso y el 1º día => El primero, la segunda vez, el tercer piso y el primer día
        Su 25.º aniversario, a 25º y 30 ºC => Su vigésimo quinto aniversario, a veinticinco grados y treinta grados Celsius
        Felipe VI, Isabel II y Alfonso XIII, en el siglo XX => Felipe sexto, Isabel segunda y Alfonso trece, en el siglo veinte
        Cuesta 12,50 €, 1 € o 21 €. => Cuesta doce euros con cincuenta, un euro o veintiún euros.
        Hay 21 personas, 200 sillas, 31 días y 1 de más. => Hay veintiuna personas, doscientas sillas, treinta y un días y uno de más.
        Son 21.000 km y 1.000.000 € => Son veintiún mil kilómetros y un millón de euros
        Unos 2,5 millones de casas y 3 M€ => Unos dos coma cinco millones de casas y tres millones de euros
        Entre 10-20 %, a -4 °C, ½ kg => Entre diez y veinte por ciento, a menos cuatro grados Celsius, medio kilogramo
        El 21 % y el 1 %, a la 1 => El veintiuno por ciento y el uno por ciento, a la una
        Llame al 612 345 678 => Llame al seis uno dos, tres cuatro cinco, seis siete ocho",
    );
    check(
        "es-MX",
        "Son $1,500.50 o 3.5 kg => Son mil quinientos pesos con cincuenta o tres punto cinco kilogramos",
    );
}

#[test]
fn abbreviations() {
    check(
        "es",
        "El Sr. García y la Dra. Ruiz viven en EE. UU. Ud. no. => El señor García y la doctora Ruiz viven en Estados Unidos. Usted no.
        Frutas, p. ej. peras, etc. Ver pág. 5, n.º 1. => Frutas, por ejemplo peras, etcétera. Ver página cinco, número uno.
        D. Luis vive en la Avda. Mayor. => Don Luis vive en la avenida Mayor.
        Toma vitamina D. Es buena.",
    );
}
